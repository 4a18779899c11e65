package upkeep

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/moves"
)

// ErrBackupOvertaken fails a backup that may have only a part of something new. The next one has all of it.
var ErrBackupOvertaken = fault.New(fault.Conflict, "backup_overtaken",
	"a snapshot audience, a program's history or a win-back was finished during the backup; run it again")

// Backup writes the whole store to out, apart from what is short-lived, such as sessions and presence.
// It reads Redis's whole key space, and fails if the store has a key that this version does not know.
//
// It may run beside writes. It holds everything that was acknowledged before it began, and each user as they were at one moment.
func (m *Maintenance) Backup(ctx context.Context, out io.Writer) error {
	if err := m.catalog.CheckExists(ctx); err != nil {
		return err
	}
	began := time.Now()
	before, err := m.catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	found, err := m.keysByShard(ctx)
	if err != nil {
		return err
	}
	w, err := keyspace.NewBackupWriter(out, m.catalog.Identity.Format, m.catalog.Clock.Now())
	if err != nil {
		return err
	}
	id := m.catalog.Identity
	id.Upgrade = ""
	if err := m.write(w, catalog.IdentityKey.In(m.space.Meta), keyspace.Piece{Bytes: []byte(codec.Encode(id))}); err != nil {
		return err
	}
	for _, sh := range m.space.Shards {
		if err := m.copyShard(ctx, sh, found[sh], w); err != nil {
			return err
		}
	}
	// This comes last, so that it has every name and code that the shards use.
	if err := m.copyMeta(ctx, found[m.space.Meta], w); err != nil {
		return err
	}
	// An upgrade may have begun in the last second.
	if err := m.catalog.CheckUnchanged(ctx); err != nil {
		return err
	}
	after, err := m.catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	if after.HasFilledSince(before) {
		return ErrBackupOvertaken
	}
	if time.Since(began) > moves.KeptFor {
		return fault.New(fault.Conflict, "backup_too_slow",
			"the backup took over %d hours, so it may lack links and merges of that time; run it again", int(moves.KeptFor.Hours()))
	}
	return w.Close()
}

// keysByShard finds the keys to copy, even those that nothing lists any more.
func (m *Maintenance) keysByShard(ctx context.Context) (map[*keyspace.Shard][]keyspace.Key, error) {
	keys, err := m.space.Scan(ctx, m.env.Kinds, func(key keyspace.Key) bool { return key.Kind == nil || isCopied(key.Kind) })
	if err != nil {
		return nil, err
	}
	byShard := map[*keyspace.Shard][]keyspace.Key{}
	for _, key := range keys {
		if key.Kind == nil {
			return nil, fault.New(fault.Conflict, "key_unknown",
				"the key %q is of a kind that this version of Punchcard does not know, so a backup would not be whole; "+
					"back up with the version that wrote it, or delete the key if it is not Punchcard's", key.Name)
		}
		byShard[key.Shard] = append(byShard[key.Shard], key)
	}
	return byShard, nil
}

func isCopied(k *keyspace.Kind) bool { return k.Backup == keyspace.Copied }

func (m *Maintenance) copyShard(ctx context.Context, sh *keyspace.Shard, found []keyspace.Key, w *keyspace.BackupWriter) error {
	values, err := m.snapshot(ctx, sh, found)
	if err != nil {
		return err
	}
	return m.writeValues(w, values)
}

// copyMeta reads the logs in pieces, as they can be long and need not be of the same moment as the rest.
func (m *Maintenance) copyMeta(ctx context.Context, found []keyspace.Key, w *keyspace.BackupWriter) error {
	keys := keySet{}
	keys.add(found...)
	if _, err := m.addListed(ctx, m.space.Meta, keys); err != nil {
		return err
	}
	isLog := func(key keyspace.Key) bool { return key.Kind.Type == keyspace.SortedSet }
	values, err := readAtOneMoment(ctx, m.space.Meta, slices.DeleteFunc(keys.sorted(), isLog))
	if err != nil {
		return err
	}
	if err := m.writeValues(w, values); err != nil {
		return err
	}
	for _, key := range keys.sorted() {
		if !isLog(key) {
			continue
		}
		err := m.space.DB.EachScored(ctx, key.Name, func(members []redis.Z) error { return m.write(w, key.Name, scoredPiece(members)) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Maintenance) writeValues(w *keyspace.BackupWriter, values []value) error {
	for _, v := range values {
		for _, piece := range v.pieces() {
			if v.key.Kind.OnlySinceBackupBegan {
				piece.Scored = scoredSince(piece.Scored, w.Began.Add(-clockAllowance))
				if len(piece.Scored) == 0 {
					continue
				}
			}
			if err := m.write(w, v.key.Name, piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// clockAllowance is how far another server's clock may be behind.
const clockAllowance = time.Minute

func scoredSince(members []keyspace.Scored, since time.Time) []keyspace.Scored {
	return slices.DeleteFunc(members, func(member keyspace.Scored) bool { return member.Score < float64(since.Unix()) })
}

func (m *Maintenance) write(w *keyspace.BackupWriter, key string, piece keyspace.Piece) error {
	piece.Key = strings.TrimPrefix(key, m.space.Prefix)
	return w.Write(piece)
}
