package api

import (
	"context"
	"encoding/json"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
)

func (s *server) mountSettings() {
	handle(s, "GET /settings", access.ScopeRead, "Get the settings", s.settings)
	handle(s, "PATCH /settings", access.ScopeAdmin, "Change settings", s.changeSettings)
	handle(s, "GET /audit", access.ScopeAdmin, "List the audit log", s.audit)
}

func (s *server) settings(ctx context.Context, _ *none) (*reply[bitstore.Settings], error) {
	return ok(s.store.Settings(ctx))
}

// changeSettings changes only the fields that are sent, so a client keeps working when settings are added.
func (s *server) changeSettings(ctx context.Context, in *struct {
	Body    bitstore.Settings
	RawBody []byte
},
) (*reply[bitstore.Settings], error) {
	err := s.store.UpdateSettings(ctx, func(settings *bitstore.Settings) {
		if in.Body.Milestones != nil {
			settings.Milestones = nil // or the new ones would be read on top of the old
		}
		_ = json.Unmarshal(in.RawBody, settings) // it has just been read as Body
	})
	if err != nil {
		return nil, err
	}
	return s.settings(ctx, nil)
}

type auditPage struct {
	Total   int                 `json:"total"`
	Entries []access.AuditEntry `json:"entries" doc:"Newest first."`
}

func (s *server) audit(ctx context.Context, in *params.Paging) (*reply[auditPage], error) {
	entries, total, err := s.store.Audit.List(ctx, in.Page())
	return ok(auditPage{total, entries}, err)
}
