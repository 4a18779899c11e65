package access_test

import (
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func newSignOnWorld(t *testing.T) *World {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Check(w.Accounts.UpdateSignOnRules(ctx, func(r *access.SignOnRules) error {
		r.Admins, r.Viewers = []string{"it"}, []string{"staff"}
		return nil
	}))
	return w
}

func identity(issuer, name string, groups ...string) access.Identity {
	return access.Identity{Issuer: issuer, Subject: "7", Name: name, RoleValues: groups}
}

func TestAnAccountIsItsIssuerAndSubject(t *testing.T) {
	w := newSignOnWorld(t)
	first := Must(w.Accounts.SignOn(ctx, identity("https://a.example", "Mei\nLin", "staff", "it")))
	Same(t, "the first time", []any{first.Name, first.Role}, []any{"Mei Lin", access.Admin})
	Same(t, "of another issuer", Must(w.Accounts.SignOn(ctx, identity("https://b.example", "mei lin", "staff"))).Name, "mei lin (2)")
	Check(w.Accounts.SetLanguage(ctx, first.Name, "zh-CN"))

	restored := Restored(t, redistest.Options(), w.Backup())
	again := Must(restored.Accounts.SignOn(ctx, identity("https://a.example", "renamed", "staff")))
	Same(t, "after a restore", []any{again.Name, again.Role, again.Language}, []any{"Mei Lin", access.Viewer, "zh-CN"})
}

func TestRecoveringAStoreThatHasLostItsAdmins(t *testing.T) {
	w := newSignOnWorld(t)
	before := Must(w.Accounts.SignOn(ctx, identity("https://a.example", "mei", "it")))
	Check(w.Accounts.UpdateSignOnRules(ctx, func(r *access.SignOnRules) error { r.PasswordsOff = true; return nil }))
	_, err := w.Accounts.SignOn(ctx, identity("https://a.example", "mei"))
	Same(t, "without a role", fault.CodeOf(err), fault.Forbidden)
	Same(t, "their sessions go on", Must(w.Accounts.Get(ctx, "mei")).Stamp == before.Stamp, false)

	Check(w.Accounts.Recover(ctx, "mei", "the way back in"))
	withPassword := access.SignIn{Name: "mei", Password: "the way back in"}
	Same(t, "recovered", Must(w.Accounts.SignIn(ctx, withPassword)).Role, access.Admin)
	Must(w.Accounts.SignOn(ctx, identity("https://a.example", "mei", "it")))
	_, err = w.Accounts.SignIn(ctx, withPassword)
	Same(t, "the password works once the provider does", err == nil, false)
}

func TestRefusedRulesEndNoSession(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Must(w.Accounts.Create(ctx, access.NewAccount{Name: "mei", Password: "correct horse", Role: access.Admin}))
	before := Must(w.Accounts.Get(ctx, "mei")).Stamp
	switchOff := func(r *access.SignOnRules) error {
		r.PasswordsOff = true
		return nil
	}
	Refused(t, w.Accounts.UpdateSignOnRules(ctx, switchOff), fault.Invalid, "one value for admins")
	Same(t, "the stamp of her sessions", Must(w.Accounts.Get(ctx, "mei")).Stamp, before)
}
