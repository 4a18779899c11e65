package events

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// forgottenMark is in no value.
const forgottenMark = "\n"

// forgottenField keeps the code of a value without its text, so that it has the same code if it comes again.
func forgottenField(text string) string { return forgottenMark + codec.Digest(text) }

func (v *Values) hasForgotten(text string) bool {
	return len(v.forgotten) > 0 && v.forgotten[forgottenField(text)]
}

var forgetValueScript = scripts.Script("forget_value")

// ForgetOwn removes the texts of the values that a retired offset has, and no user. It comes before the offset's codes are erased.
func (d *Dictionary) ForgetOwn(ctx context.Context, cat *catalog.Catalog, v keyspace.View, offset int) error {
	properties := PropertySection.In(v.Config)
	if len(properties) == 0 {
		return nil
	}
	codes := make([]func() ValueCode, len(properties))
	err := v.DB.Pipe(ctx, func(pipe redis.Pipeliner) {
		for i, p := range properties {
			codes[i] = p.Value.QueueCode(ctx, pipe, v.Shard, offset)
		}
	})
	if err != nil {
		return err
	}
	for i, p := range properties {
		if codes[i]() == 0 {
			continue
		}
		if err := d.ForgetIfUnused(ctx, cat, v, *p.Value, codes[i]()); err != nil {
			return err
		}
	}
	return nil
}

// ForgetIfUnused removes the text of a value, unless a user has it.
func (d *Dictionary) ForgetIfUnused(ctx context.Context, cat *catalog.Catalog, v keyspace.View, p StoredProperty, code ValueCode) error {
	if isUsed, err := p.isUsed(ctx, v.Space, code); err != nil || isUsed {
		return err
	}
	values, err := d.Read(ctx, v.Config, p)
	if err != nil {
		return err
	}
	text := values.Text(code)
	keys := []string{valuesKey.Named(d.meta, p.ID)}
	if err := d.meta.DB.Run(ctx, forgetValueScript, keys, text, forgottenField(text)).Err(); err != nil {
		return err
	}
	// A new version of the config makes every server read the values again.
	err = cat.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		if now, exists := PropertySection.Get(c, p.Name); exists {
			PropertySection.Put(e, p.Name, now)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// A server may have given the code to another user until then.
	if isUsed, err := p.isUsed(ctx, v.Space, code); err != nil || !isUsed {
		return err
	}
	_, err = d.Add(ctx, cat.Last(), p, Server, text)
	return err
}

// isUsed reports whether any user has a code. A common one is found in the first shard.
func (p StoredProperty) isUsed(ctx context.Context, space *keyspace.Space, code ValueCode) (bool, error) {
	var wanted [MaxValues + 1]bool
	wanted[code] = true
	for _, sh := range space.Shards {
		codes, err := p.CodesIn(ctx, sh)
		if err != nil {
			return false, err
		}
		users := codes.Where(&wanted)
		if users.Count() == 0 {
			continue
		}
		retired, err := sh.DB.Get(ctx, directory.Retired.In(sh))
		if err != nil {
			return false, err
		}
		if bitset.AndNot(users, bitset.FromBytes(retired)).Count() > 0 {
			return true, nil
		}
	}
	return false, nil
}
