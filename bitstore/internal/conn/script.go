package conn

import (
	"context"
	"fmt"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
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

// QueueSource is [Script.Queue] for a transaction, in which a script that Redis has forgotten cannot be sent again.
func (s *Script) QueueSource(ctx context.Context, p redis.Pipeliner, keys []string, args ...any) *redis.Cmd {
	source, _ := sources.Load(s.sha)
	return p.Eval(ctx, source.(string), keys, args...)
}

// It names its key as the store's scripts do: through a variable.
var trialScript = NewScript(readsOnlyLine + "local key = KEYS[1]\nreturn redis.call('EXISTS', key)\n")

// CheckScripts fails if Redis does not run scripts like the store's.
func (c *Client) CheckScripts(ctx context.Context, anyKey string) error {
	err := c.Run(ctx, trialScript, []string{anyKey}).Err()
	if fault.CodeOf(err) == fault.Internal && ctx.Err() == nil {
		return fmt.Errorf("%w (%w)", ErrScriptsRefused, err)
	}
	return err
}
