package access

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Sessions keeps the dashboard's sign-in sessions, under digests of their tokens.
type Sessions struct{ meta *keyspace.Shard }

var sessionKey = kinds.Add(keyspace.Kind{
	Name:   "session",
	Meta:   true,
	Type:   keyspace.String,
	List:   keyspace.Unlisted,
	Backup: keyspace.NotCopied,
	Erase:  keyspace.HoldsNoUser,
	Usage:  keyspace.StaysSmall,
})

func (s *Sessions) key(token string) string { return sessionKey.Named(s.meta, codec.Digest(token)) }

// Find returns a session's data, or nil if there is no such session.
func (s *Sessions) Find(ctx context.Context, token string) ([]byte, error) {
	return s.meta.DB.Get(ctx, s.key(token))
}

// Save stores a session's data until expiry.
func (s *Sessions) Save(ctx context.Context, token string, data []byte, expiry time.Time) error {
	return s.meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
		p.Set(ctx, s.key(token), data, max(time.Until(expiry), time.Second))
	})
}

// Delete ends a session.
func (s *Sessions) Delete(ctx context.Context, token string) error {
	return s.meta.DB.Pipe(ctx, func(p redis.Pipeliner) { p.Del(ctx, s.key(token)) })
}
