package access

import (
	"context"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/paging"
)

// Audit is the log of what staff changed.
type Audit struct {
	log     *audit.Log
	catalog *catalog.Catalog
}

// AuditEntry is one change.
type AuditEntry struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Actor   string    `json:"actor"`
	Action  string    `json:"action"`
	Subject string    `json:"subject,omitempty" doc:"The flag, account, key, event or day that it concerned."`
	User    string    `json:"user,omitempty" doc:"The user whom it concerned."`
	Before  string    `json:"before,omitempty"`
	After   string    `json:"after,omitempty"`
	Reason  string    `json:"reason,omitempty"`
}

// AuditRecord is an entry with its data, from which it can be shown in any language.
type AuditRecord struct {
	AuditEntry
	Data *AuditData
}

type (
	// AuditData is the subject of an entry, and the facts before and after its change.
	AuditData = audit.Data
	// Fact is a field and its JSON value or, without a value, a state such as "deleted".
	Fact = audit.Fact
)

// WithActor names the member of staff on whose behalf calls with the returned context are made.
// Check-ins are audited only when they have an actor; other changes always are.
func WithActor(ctx context.Context, name string) context.Context { return audit.WithActor(ctx, name) }

// Records returns entries with their data, newest first, and how many there are in all.
func (a *Audit) Records(ctx context.Context, page paging.Page) (records []AuditRecord, total int, err error) {
	stored, total, err := a.log.Page(ctx, page)
	for _, s := range stored {
		entry := AuditEntry{
			ID:      s.ID,
			At:      s.At,
			Actor:   s.Actor,
			Action:  s.Action,
			Subject: s.Subject,
			User:    s.User,
			Before:  s.Before,
			After:   s.After,
			Reason:  s.Reason,
		}
		records = append(records, AuditRecord{AuditEntry: entry, Data: s.Facts()})
	}
	return records, total, err
}

// List returns entries, newest first, and how many there are in all.
func (a *Audit) List(ctx context.Context, page paging.Page) (entries []AuditEntry, total int, err error) {
	records, total, err := a.Records(ctx, page)
	entries = make([]AuditEntry, len(records))
	for i, r := range records {
		entries[i] = r.AuditEntry
	}
	return entries, total, err
}
