package conn

import (
	"context"
	"slices"
	"sync"

	"github.com/redis/go-redis/v9"
)

// Script is a Lua script that can be queued in a pipeline.
type Script struct{ sha string }

// sources maps a script's SHA to its text, for a Redis that restarted or flushed its scripts.
var sources sync.Map

// NewScript registers source.
func NewScript(source string) *Script {
	sha := redis.NewScript(source).Hash()
	sources.Store(sha, source)
	return &Script{sha: sha}
}

// Queue adds a call of the script to p.
func (s *Script) Queue(ctx context.Context, p redis.Pipeliner, keys []string, args ...any) *redis.Cmd {
	return p.EvalSha(ctx, s.sha, keys, args...)
}

// resendForgotten repeats, with their text, the scripts that Redis answered with NOSCRIPT.
func (c *Client) resendForgotten(ctx context.Context, cmds []redis.Cmder) {
	p := c.redis.Pipeline()
	resent := map[*redis.Cmd]*redis.Cmd{}
	for _, cmder := range cmds {
		cmd, ok := cmder.(*redis.Cmd)
		if !ok || cmd.Err() == nil || !redis.HasErrorPrefix(cmd.Err(), "NOSCRIPT") {
			continue
		}
		args := slices.Clone(cmd.Args())
		args[0] = "eval"
		args[1], _ = sources.Load(args[1])
		again := redis.NewCmd(ctx, args...)
		again.SetFirstKeyPos(3)
		_ = p.Process(ctx, again) // only queues
		resent[cmd] = again
	}
	_, err := p.Exec(ctx)
	for cmd, again := range resent {
		cmd.SetVal(again.Val())
		cmd.SetErr(again.Err())
		if err != nil && !isReply(err) {
			cmd.SetErr(err)
		}
	}
}
