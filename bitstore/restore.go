package bitstore

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/archive"
)

// Restore fills the empty store that o names from a backup, whose time zone and shards it takes on.
// It refuses a damaged file, or a store that holds anything, before it writes. A restore that was cut
// short leaves a store that cannot be opened, and can be run again.
func Restore(ctx context.Context, o Options, backup io.ReaderAt, size int64) error {
	next, err := archive.Open(backup, size)
	if err != nil {
		return invalid("file", "the backup cannot be restored: %v", err)
	}
	first, err := next()
	if err != nil {
		return err
	}
	id, err := decode[identity](string(first.Bytes))
	if err != nil {
		return err
	}
	s, err := newStore(o)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := cmp.Or(id.agrees(o), s.assume(id)); err != nil {
		return err
	}
	if err := s.beginRestore(ctx); err != nil {
		return err
	}
	for piece, err := next(); !errors.Is(err, io.EOF); piece, err = next() {
		if err == nil {
			err = s.db.Pipe(ctx, func(p redis.Pipeliner) { s.restorePiece(ctx, p, piece) })
		}
		if err != nil {
			return err
		}
	}
	// Counters and boards are not in a backup: they follow from the bits.
	if _, err := s.Maintenance.check(ctx, true); err != nil {
		return err
	}
	if err := s.setIdentity(ctx, id); err != nil {
		return err
	}
	s.Audit.record(ctx, AuditEntry{Action: "store.restore", After: "restored from a backup"})
	return nil
}

// setIdentity also moves the config's version, which makes running servers look at the identity:
// while it says that a restore is under way, they treat the store as unavailable.
func (s *Store) setIdentity(ctx context.Context, id identity) error {
	return s.db.Pipe(ctx, func(p redis.Pipeliner) {
		p.Set(ctx, s.meta.identity(), encode(id), 0)
		p.HSet(ctx, s.meta.config(), versionField, newToken())
	})
}

func (s *Store) beginRestore(ctx context.Context) error {
	existing, found, err := s.storedIdentity(ctx)
	if err != nil {
		return err
	}
	var fields *redis.IntCmd
	if err := s.db.Pipe(ctx, func(p redis.Pipeliner) { fields = p.HLen(ctx, s.meta.config()) }); err != nil {
		return err
	}
	ofAnEmptyStore := func(key string) bool {
		kind := parseKey(key).kind
		return kind == "store" || kind == "attempts" || (kind == "config" && fields.Val() == 1) // only its version
	}
	err = s.db.Scan(ctx, allKeys(s.prefix), func(keys []string) error {
		keys = slices.DeleteFunc(keys, ofAnEmptyStore)
		if len(keys) > 0 && !existing.Restoring {
			return fail(Conflict, "the store with the prefix %q is not empty; restore into a new folder, Redis or prefix", s.prefix)
		}
		return s.db.Pipe(ctx, func(p redis.Pipeliner) { // what an earlier restore left
			for _, key := range keys {
				p.Unlink(ctx, key)
			}
		})
	})
	if err == nil && found && !existing.Restoring { // a server may be running on it
		err = existing.agrees(Options{TimeZone: s.id.TimeZone, Shards: s.id.Shards})
	}
	if err != nil {
		return err
	}
	marked := s.id
	marked.Restoring = true
	return s.setIdentity(ctx, marked)
}

var appendScript = script("append")

// restorePiece queues writes that can be resent.
func (s *Store) restorePiece(ctx context.Context, p redis.Pipeliner, piece archive.Piece) {
	key := s.prefix + piece.Key
	switch {
	case len(piece.Bytes) > 0:
		p.SetRange(ctx, key, int64(piece.At), string(piece.Bytes))
	case len(piece.Fields) > 0:
		p.HSet(ctx, key, piece.Fields)
	case len(piece.Items) > 0:
		k, args := s.shards[parseKey(key).shard].keys, []any{piece.At}
		for i, user := range piece.Items {
			if args = append(args, user); user != "" {
				p.HSet(ctx, k.ids(user), user, piece.At+i)
			}
		}
		appendScript.Queue(ctx, p, []string{key}, args...)
	}
	for _, z := range piece.Scored {
		p.ZAdd(ctx, key, redis.Z{Score: z.Score, Member: z.Member})
	}
	for _, entry := range piece.Entries {
		p.XAdd(ctx, &redis.XAddArgs{Stream: key, ID: entry.ID, Values: entry.Fields})
		p.ZAdd(ctx, s.shards[parseKey(key).shard].keys.outboxDue(), redis.Z{Member: entry.ID})
	}
}
