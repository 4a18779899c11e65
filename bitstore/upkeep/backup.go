package upkeep

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/archive"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Backup writes the whole store to out, apart from what is short-lived, such as sessions and presence.
// It reads Redis's whole key space, and fails if the store has a key that this version does not know.
//
// It may run beside writes. It then holds everything that was acknowledged before it began; a write made
// meanwhile may be missing, or be there without its reward.
func (m *Maintenance) Backup(ctx context.Context, out io.Writer) error {
	if err := m.catalog.CheckExists(ctx); err != nil {
		return err
	}
	w, err := archive.NewWriter(out, m.catalog.Identity.Format)
	if id := m.catalog.Identity; err == nil {
		id.Upgrade = ""
		err = w.Write(archive.Piece{Key: m.withoutPrefix(catalog.IdentityKey.In(m.space.Meta)), Bytes: []byte(codec.Encode(id))})
	}
	for stage := keyspace.BeforeDays; stage <= keyspace.Last && err == nil; stage++ {
		err = m.copyStage(ctx, stage, w)
	}
	if err == nil { // an upgrade may have begun in the last second
		err = m.catalog.CheckUnchanged(ctx)
	}
	if err != nil {
		return err
	}
	return w.Close()
}

func (m *Maintenance) withoutPrefix(key string) string {
	return strings.TrimPrefix(key, m.space.Prefix)
}

func (m *Maintenance) copyStage(ctx context.Context, stage keyspace.Stage, w *archive.Writer) error {
	keys, err := m.space.Scan(ctx, *m.kinds, func(key keyspace.Key) bool { return key.Kind == nil || key.Kind.Backup == stage })
	if at := slices.IndexFunc(keys, func(key keyspace.Key) bool { return key.Kind == nil }); at >= 0 {
		return fault.New(fault.Conflict, "key_unknown", "the key %q is of a kind that this version of Punchcard does not know, so a backup would "+
			"not be whole; back up with the version that wrote it, or delete the key if it is not Punchcard's", keys[at].Name)
	}
	for i := 0; i < len(keys) && err == nil; i++ {
		err = m.copyKey(ctx, keys[i], func(piece archive.Piece) error {
			piece.Key = m.withoutPrefix(keys[i].Name)
			return w.Write(piece)
		})
	}
	return err
}

func (m *Maintenance) copyKey(ctx context.Context, key keyspace.Key, write func(archive.Piece) error) error {
	db := m.space.DB
	if key.Kind.Copy != nil {
		piece, err := key.Kind.Copy(ctx, db, key.Name)
		if err != nil {
			return err
		}
		return write(piece)
	}
	switch key.Kind.Type {
	case keyspace.Hash:
		return db.EachField(ctx, key.Name, func(pairs []string) error { return write(hashPiece(pairs, key.Kind.Binary)) })
	case keyspace.List:
		return db.EachItem(ctx, key.Name, func(at int, items []string) error { return write(archive.Piece{At: at, Items: items}) })
	case keyspace.SortedSet:
		return db.EachScored(ctx, key.Name, func(members []redis.Z) error { return write(scoredPiece(members)) })
	case keyspace.SortedTexts:
		return db.EachText(ctx, key.Name, func(members []redis.Z) error { return write(scoredPiece(members)) })
	case keyspace.Stream:
		return db.EachEntry(ctx, key.Name, func(messages []redis.XMessage) error { return write(streamPiece(messages)) })
	default: // the size keeps each record, and each entry of any other packed string, in one piece
		return db.EachPiece(ctx, key.Name, conn.BytesPerRead, func(at int, bytes []byte) error { return write(archive.Piece{At: at, Bytes: bytes}) })
	}
}

func hashPiece(pairs []string, isBinary bool) (piece archive.Piece) {
	if !isBinary {
		return archive.Piece{Fields: pairs}
	}
	for _, text := range pairs {
		piece.Binary = append(piece.Binary, []byte(text))
	}
	return piece
}

func scoredPiece(members []redis.Z) (piece archive.Piece) {
	for _, z := range members {
		piece.Scored = append(piece.Scored, archive.Scored{Score: z.Score, Member: z.Member.(string)})
	}
	return piece
}

func streamPiece(messages []redis.XMessage) (piece archive.Piece) {
	for _, message := range messages {
		entry := archive.Entry{ID: message.ID}
		for field, value := range message.Values {
			entry.Fields = append(entry.Fields, field, value.(string))
		}
		piece.Entries = append(piece.Entries, entry)
	}
	return piece
}
