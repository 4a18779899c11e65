package bitstore

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// Sessions keeps the dashboard's sign-in sessions, under digests of their tokens.
type Sessions struct{ s *Store }

// Find returns a session's data, or nil if there is no such session.
func (s *Sessions) Find(ctx context.Context, token string) ([]byte, error) {
	return s.s.get(ctx, s.s.meta.session(digest(token)))
}

// Save stores a session's data until expiry.
func (s *Sessions) Save(ctx context.Context, token string, data []byte, expiry time.Time) error {
	return s.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		p.Set(ctx, s.s.meta.session(digest(token)), data, max(time.Until(expiry), time.Second))
	})
}

// Delete ends a session.
func (s *Sessions) Delete(ctx context.Context, token string) error {
	return s.s.db.Pipe(ctx, func(p redis.Pipeliner) { p.Del(ctx, s.s.meta.session(digest(token))) })
}
