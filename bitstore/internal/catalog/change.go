package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
)

var changeScript = scripts.Script("change")

// changesKept is how far behind a server may be and still load only what has changed.
const changesKept = 256

// Edit collects the changes that one call makes to the config. Sections write to it.
type Edit struct {
	fields  []any
	logs    []string
	members []any
	audits  []audit.Entry

	needsNoWait bool
}

// Set implements [config.Editor].
func (e *Edit) Set(field, text string) { e.fields = append(e.fields, field, text) }

// Log adds a member to a sorted set in the meta shard.
func (e *Edit) Log(key string, member redis.Z) {
	e.logs = append(e.logs, key)
	e.members = append(e.members, int64(member.Score), member.Member)
}

// Audit adds an entry to the audit log.
func (e *Edit) Audit(entry audit.Entry) { e.audits = append(e.audits, entry) }

// Draft is an edit of several steps, each of which sees the config that those before it would give.
type Draft struct {
	Config *config.Config
	edit   Edit
}

// Do adds a step.
func (d *Draft) Do(step func(*config.Config, *Edit) error) error {
	var e Edit
	if err := step(d.Config, &e); err != nil || len(e.fields) == 0 {
		return err
	}
	fields := map[string]string{}
	for pair := range slices.Chunk(e.fields, 2) {
		fields[pair[0].(string)] = pair[1].(string)
	}
	next, err := d.Config.With("", fields)
	if err != nil {
		return err
	}
	d.Config = next
	d.edit.add(e)
	return nil
}

func (e *Edit) add(other Edit) {
	e.fields = append(e.fields, other.fields...)
	e.logs = append(e.logs, other.logs...)
	e.members = append(e.members, other.members...)
	e.audits = append(e.audits, other.audits...)
}

// AddTo makes the draft's steps part of an edit.
func (d *Draft) AddTo(e *Edit) { e.add(d.edit) }

// Change lets decide look at the current config and applies its edit atomically, with the audit entries.
// If someone else changes the config in between, decide runs again.
func (c *Catalog) Change(ctx context.Context, decide func(*config.Config, *Edit) error) error {
	for {
		cfg, err := c.Fresh(ctx)
		if err != nil {
			return err
		}
		var e Edit
		if err := decide(cfg, &e); err != nil {
			return err
		}
		if len(e.fields) == 0 {
			if err := c.confirm(ctx, cfg); !errors.Is(err, errOvertaken) {
				return err
			}
			continue
		}
		for _, entry := range e.audits {
			e.Log(audit.LogKey.In(c.Meta), audit.Stamp(ctx, c.Clock.Now(), entry).Member())
		}
		version := codec.NewToken()
		keys := append([]string{c.configKey, changesKey.In(c.Meta)}, e.logs...)
		args := slices.Concat([]any{cfg.Version, version, changesKept}, e.members, e.fields)
		written, err := c.Meta.DB.Run(ctx, changeScript, keys, args...).Bool()
		if err != nil {
			return err
		}
		if written {
			c.replicated.Store(&version)
			// The change stands even if this fails; the next read of the config then catches up.
			_, _ = c.at(ctx, version)
			outwaitCaches(cfg, e)
			return nil
		}
	}
}

var errOvertaken = errors.New("the config has changed")

func (c *Catalog) confirm(ctx context.Context, cfg *config.Config) error {
	if err := c.Meta.Confirm(ctx); err != nil {
		return err
	}
	// After a failover, the master that has confirmed may never have had this version.
	now, err := c.Fresh(ctx)
	if err != nil {
		return err
	}
	if now.Version != cfg.Version {
		return errOvertaken
	}
	c.replicated.Store(&cfg.Version)
	return nil
}

// IsReplicated reports whether a config is known to outlast a failover. A [Catalog.Change], even an empty one, makes it so.
func (c *Catalog) IsReplicated(cfg *config.Config) bool {
	version := c.replicated.Load()
	return version != nil && *version == cfg.Version
}
