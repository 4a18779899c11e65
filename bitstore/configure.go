package bitstore

import (
	"context"
	"slices"
)

var configureScript = script("configure")

// edit collects the changes that one call makes to the config.
type edit struct {
	fields  []any
	logs    []string
	entries []any
	audits  []AuditEntry
}

func put[T any](e *edit, section, name string, value T) {
	e.fields = append(e.fields, section+":"+name, encode(value))
}

func (e *edit) remove(section, name string) { e.fields = append(e.fields, section+":"+name, "") }

// log adds text to the sorted set at key, which must be one of the meta keys.
func (e *edit) log(key string, score int64, text string) {
	e.logs = append(e.logs, key)
	e.entries = append(e.entries, score, text)
}

func (e *edit) audit(entry AuditEntry) { e.audits = append(e.audits, entry) }

// configure lets decide look at the current config and applies its edit atomically, with the audit entries.
// If someone else changes the config in between, decide runs again.
func (s *Store) configure(ctx context.Context, decide func(*config, *edit) error) error {
	for {
		c, err := s.freshConfig(ctx)
		if err != nil {
			return err
		}
		var e edit
		if err := decide(c, &e); err != nil || len(e.fields) == 0 {
			return err
		}
		for _, entry := range e.audits {
			score, text := s.Audit.stamp(ctx, entry)
			e.log(s.meta.audit(), score, text)
		}
		version := newToken()
		keys := append([]string{s.meta.config()}, e.logs...)
		written, err := s.db.Run(ctx, configureScript, keys, slices.Concat([]any{c.version, version}, e.entries, e.fields)...).Bool()
		if err != nil {
			return err
		}
		if written {
			// The change stands even if this fails; the next read of the config then catches up.
			_, _ = s.configAt(ctx, version)
			return nil
		}
	}
}
