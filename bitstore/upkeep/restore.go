package upkeep

import (
	"context"
	"embed"
	"errors"
	"io"
	"log/slog"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

//go:embed lua
var luaFiles embed.FS

var (
	scripts          = conn.LoadScripts(luaFiles)
	appendScript     = scripts.Script("append")
	addEntriesScript = scripts.Script("add_entries")
)

// restore fills a store, whose identity says that it is being restored, from the pieces of a backup of some format.
func (m *Maintenance) restore(ctx context.Context, format int, next func() (keyspace.Piece, error)) error {
	if err := m.beginRestore(ctx); err != nil {
		return err
	}
	if err := m.restorePieces(ctx, next); err != nil {
		return err
	}
	if err := m.settle(ctx, format); err != nil {
		return err
	}
	journal, _ := ctx.Value(journalKey{}).([]string)
	if err := m.CatchUp(ctx, journal); err != nil {
		return err
	}
	if err := m.log.Record(ctx, audit.Entry{Action: "store.restore", After: audit.State("restored")}); err != nil {
		return err
	}
	id := m.catalog.Identity
	id.Restoring = false
	return catalog.SetIdentity(ctx, m.space.Meta, id)
}

// settle rebuilds what a backup leaves out, and finishes the imports, moves and deletions that it caught half way.
func (m *Maintenance) settle(ctx context.Context, format int) error {
	if format == 1 {
		if err := m.catalog.UpgradeConfig(ctx); err != nil {
			return err
		}
	}
	if err := m.catalog.RewriteKeys(ctx); err != nil {
		return err
	}
	// The config has been written without a new version.
	if err := catalog.SetIdentity(ctx, m.space.Meta, m.catalog.Identity); err != nil {
		return err
	}
	if err := m.settleMoves(ctx); err != nil {
		return err
	}
	if err := m.packAll(ctx); err != nil {
		return err
	}
	_, err := m.check(ctx, settling)
	return err
}

// beginRestore marks the store's identity. Running servers then treat the store as unavailable.
func (m *Maintenance) beginRestore(ctx context.Context) error {
	leftovers, err := m.leftovers(ctx)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(leftovers, conn.ItemsPerRead) {
		err := m.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for _, key := range chunk {
				p.Unlink(ctx, key.Name)
			}
		})
		if err != nil {
			return err
		}
	}
	return catalog.SetIdentity(ctx, m.space.Meta, m.catalog.Identity)
}

// leftovers returns the keys to remove before a restore. It fails if the store may not be restored into.
func (m *Maintenance) leftovers(ctx context.Context) ([]keyspace.Key, error) {
	existing, found, err := catalog.ReadIdentity(ctx, m.space.Meta)
	if err != nil {
		return nil, err
	}
	if existing.Restoring {
		return m.space.Scan(ctx, m.env.Kinds, func(key keyspace.Key) bool { return key.Kind != catalog.IdentityKey })
	}
	strays, err := m.straysOfAnEmptyStore(ctx, found)
	if err != nil {
		return nil, err
	}
	if found { // a server may be running on it
		if err := existing.Allows(m.catalog.Identity); err != nil {
			return nil, err
		}
	}
	return strays, nil
}

// maxStrays is more keys than servers write in the moment before they notice that their store has vanished.
// More are likely what is left of a Cluster that lost one node, and a person should decide about those.
const maxStrays = 10_000

// straysOfAnEmptyStore fails unless the store is empty. Keys without an identity are no store, but strays.
func (m *Maintenance) straysOfAnEmptyStore(ctx context.Context, hasIdentity bool) ([]keyspace.Key, error) {
	configured, err := catalog.HasEntries(ctx, m.space.Meta)
	if err != nil {
		return nil, err
	}
	keys, err := m.space.Scan(ctx, m.env.Kinds, func(key keyspace.Key) bool { return key.Kind == nil || !key.Kind.InEmptyStore })
	if err != nil {
		return nil, err
	}
	hasUnknown := slices.ContainsFunc(keys, func(key keyspace.Key) bool { return key.Kind == nil })
	areStrays := !hasIdentity && len(keys) <= maxStrays && !hasUnknown
	if configured || len(keys) > 0 && !areStrays {
		return nil, fault.New(fault.Conflict, "store_not_empty",
			"the store with the prefix %q is not empty; restore into a new folder, Redis or prefix", m.space.Prefix)
	}
	if len(keys) > 0 {
		slog.Warn("removing keys that were written after the store had vanished", "keys", len(keys))
	}
	return keys, nil
}

// restorePieces writes many small pieces in one round trip, as most keys of a store are small.
func (m *Maintenance) restorePieces(ctx context.Context, next func() (keyspace.Piece, error)) error {
	var batch []keyspace.Piece
	for size := 0; ; {
		piece, err := next()
		if errors.Is(err, io.EOF) {
			return m.restoreBatch(ctx, batch)
		} else if err != nil {
			return err
		}
		batch = append(batch, piece)
		size += len(piece.Bytes)
		// A piece of another type is large, and a list's or a stream's have to arrive in order.
		if len(piece.Bytes) == 0 || size >= conn.BytesPerRead || len(batch) == conn.ItemsPerRead {
			if err := m.restoreBatch(ctx, batch); err != nil {
				return err
			}
			batch = batch[:0]
			size = 0
		}
	}
}

func (m *Maintenance) restoreBatch(ctx context.Context, pieces []keyspace.Piece) error {
	keys := make([]keyspace.Key, len(pieces))
	for i, piece := range pieces {
		keys[i] = m.space.Parse(m.env.Kinds, m.space.Prefix+piece.Key)
		if keys[i].Kind == nil {
			return fault.Input("file", "backup_key_unknown",
				"the backup has the key %q, of a kind that this version of Punchcard does not know", piece.Key)
		}
	}
	return m.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for i, key := range keys {
			queuePiece(ctx, p, key.Name, pieces[i])
			if key.Kind.Rebuild != nil {
				key.Kind.Rebuild(ctx, p, key, pieces[i])
			}
		}
	})
}

// queuePiece queues writes that can be resent.
func queuePiece(ctx context.Context, p redis.Pipeliner, key string, piece keyspace.Piece) {
	switch {
	case len(piece.Bytes) > 0:
		p.SetRange(ctx, key, int64(piece.At), string(piece.Bytes))
	case len(piece.Fields) > 0:
		p.HSet(ctx, key, piece.Fields)
	case len(piece.Binary) > 0:
		var pairs []any
		for _, b := range piece.Binary {
			pairs = append(pairs, b)
		}
		p.HSet(ctx, key, pairs...)
	case len(piece.Items) > 0:
		args := []any{piece.At}
		for _, item := range piece.Items {
			args = append(args, item)
		}
		appendScript.Queue(ctx, p, []string{key}, args...)
	}
	for _, z := range piece.Scored {
		p.ZAdd(ctx, key, redis.Z{Score: z.Score, Member: z.Member})
	}
	var entries []any
	for _, entry := range piece.Entries {
		entries = append(entries, entry.ID, len(entry.Fields))
		for _, field := range entry.Fields {
			entries = append(entries, field)
		}
	}
	if entries != nil {
		addEntriesScript.Queue(ctx, p, []string{key}, entries...)
	}
}
