package bitstore

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/archive"
)

// backupStages gives the order in which kinds of key are copied, which is what makes a backup taken under
// writes safe. Records go before bits, so a reward is never in it without the day that earned it, and could not be
// paid again. Names go last, so every bit has its user. Kinds that are not listed are rebuilt or are short-lived.
var backupStages = [][]string{
	{"config", "audit", "flag-history", "records", "changes", "outbox"},
	{"bits", "notes", "firsts", "mark", "audience", "assigned"},
	{"past", "past-year", "known", "erased", "erasing", "names"},
}

// Backup writes the whole store to out, apart from sessions and presence. It reads Redis's whole key space.
//
// It may run beside writes. It then holds everything that was acknowledged before it began; a write made
// meanwhile may be missing, or be there without its reward.
func (m *Maintenance) Backup(ctx context.Context, out io.Writer) error {
	if err := m.s.checkExists(ctx); err != nil {
		return err
	}
	w, err := archive.NewWriter(out)
	if err == nil {
		err = w.Write(archive.Piece{Key: m.s.relative(m.s.meta.identity()), Bytes: []byte(encode(m.s.id))})
	}
	if err != nil {
		return err
	}
	for _, kinds := range backupStages {
		keys, err := m.s.keysOfKinds(ctx, kinds...)
		for i := 0; i < len(keys) && err == nil; i++ {
			err = m.copyKey(ctx, keys[i], w)
		}
		if err != nil {
			return err
		}
	}
	return w.Close()
}

// keysOfKinds scans for the store's keys of some kinds, and sorts them by the order of those.
func (s *Store) keysOfKinds(ctx context.Context, kinds ...string) ([]string, error) {
	order := map[string]int{}
	err := s.db.Scan(ctx, allKeys(s.prefix), func(keys []string) error {
		for _, key := range keys {
			if at := slices.Index(kinds, parseKey(key).kind); at >= 0 {
				order[key] = at
			}
		}
		return nil
	})
	return slices.SortedFunc(maps.Keys(order), func(a, b string) int { return cmp.Or(order[a]-order[b], cmp.Compare(a, b)) }), err
}

func (s *Store) relative(key string) string { return strings.TrimPrefix(key, s.prefix) }

func (m *Maintenance) copyKey(ctx context.Context, key string, w *archive.Writer) error {
	db, name := m.s.db, m.s.relative(key)
	switch parseKey(key).kind {
	case "config": // in one piece, so that it is of one moment
		var fields *redis.MapStringStringCmd
		if err := db.Pipe(ctx, func(p redis.Pipeliner) { fields = p.HGetAll(ctx, key) }); err != nil {
			return err
		}
		piece := archive.Piece{Key: name}
		for field, value := range fields.Val() {
			if field != versionField {
				piece.Fields = append(piece.Fields, field, value)
			}
		}
		return w.Write(piece)
	case "changes", "notes", "erased", "erasing":
		return eachField(ctx, db, key, func(pairs []string) error { return w.Write(archive.Piece{Key: name, Fields: pairs}) })
	case "names":
		return eachItem(ctx, db, key, func(at int, items []string) error { return w.Write(archive.Piece{Key: name, At: at, Items: items}) })
	case "audit", "flag-history":
		return eachScored(ctx, db, key, func(members []redis.Z) error {
			piece := archive.Piece{Key: name}
			for _, z := range members {
				piece.Scored = append(piece.Scored, archive.Scored{Score: z.Score, Member: z.Member.(string)})
			}
			return w.Write(piece)
		})
	case "outbox":
		return eachEntry(ctx, db, key, func(messages []redis.XMessage) error {
			piece := archive.Piece{Key: name}
			for _, message := range messages {
				entry := archive.Entry{ID: message.ID}
				for field, value := range message.Values {
					entry.Fields = append(entry.Fields, field, value.(string))
				}
				piece.Entries = append(piece.Entries, entry)
			}
			return w.Write(piece)
		})
	}
	return eachPiece(ctx, db, key, func(at int, piece []byte) error { return w.Write(archive.Piece{Key: name, At: at, Bytes: piece}) })
}
