package conn

import (
	"context"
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
