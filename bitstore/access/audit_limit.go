package access

import (
	"context"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

type auditLimit struct {
	KeepDays int `json:"keep_days"` // 0 for ever
}

var auditLimitSection = &config.Section[auditLimit]{Name: "audit-limit"}

// Limit returns for how many days entries are kept, or 0 if for ever.
func (a *Audit) Limit(ctx context.Context) (keepDays int, err error) {
	c, err := a.catalog.Fresh(ctx)
	if err != nil {
		return 0, err
	}
	limit, _ := auditLimitSection.Get(c, "")
	return limit.KeepDays, nil
}

// SetLimit keeps only the entries of the last keepDays days, today included, or with 0 all that remain.
func (a *Audit) SetLimit(ctx context.Context, keepDays int) error {
	if err := valid.KeepDays(keepDays); err != nil {
		return err
	}
	return a.catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		old, _ := auditLimitSection.Get(c, "")
		auditLimitSection.Put(e, "", auditLimit{keepDays})
		e.Audit(audit.Entry{
			Action: "audit.limit",
			Before: audit.Value("keep_days", old.KeepDays),
			After:  audit.Value("keep_days", keepDays),
		})
		return nil
	})
}

// PreviewLimit counts the entries that a limit would remove now.
func (a *Audit) PreviewLimit(ctx context.Context, keepDays int) (entries int, err error) {
	if err := valid.KeepDays(keepDays); err != nil || keepDays == 0 {
		return 0, err
	}
	return a.log.CountBefore(ctx, a.keptSince(keepDays))
}

func (a *Audit) keptSince(keepDays int) time.Time {
	return (a.catalog.Clock.Today() - civil.Day(keepDays) + 1).Begins(a.catalog.Clock.Zone)
}

// expire removes the entries that are past the log's limit.
func (a *Audit) expire(ctx context.Context) error {
	keepDays, err := a.Limit(ctx)
	if err != nil || keepDays == 0 {
		return err
	}
	return a.log.RemoveBefore(ctx, a.keptSince(keepDays))
}
