package bitstore_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestTheLastAdminStays(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	admin := bitstore.NewAccount{Name: "Mei", Password: "correct horse", Role: bitstore.Admin, OnlyIfFirst: true}
	must(w.Accounts.Create(ctx, admin))
	admin.Name = "sam"
	refused(t, errOf(w.Accounts.Create(ctx, admin)), bitstore.Conflict, "set up already")
	refused(t, w.Accounts.Remove(ctx, "mei"), bitstore.Conflict, "only admin")
	refused(t, w.Accounts.SetRole(ctx, "mei", bitstore.Viewer), bitstore.Conflict, "only admin")
	admin.OnlyIfFirst = false
	must(w.Accounts.Create(ctx, admin))
	check(w.Accounts.Remove(ctx, "mei"))
}

func TestSignInIsRateLimited(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	must(w.Accounts.Create(ctx, bitstore.NewAccount{Name: "mei", Password: "correct horse", Role: bitstore.Admin}))
	for i := range 10 {
		_, err := w.Accounts.SignIn(ctx, bitstore.SignIn{Name: "mei", Password: "wrong", Address: fmt.Sprint(i)})
		refused(t, err, bitstore.Unauthorized, "wrong")
	}
	right := bitstore.SignIn{Name: "MEI", Password: "correct horse"}
	refused(t, errOf(w.secondServer().Accounts.SignIn(ctx, right)), bitstore.RateLimited, "09:15")
	w.clock.Advance(15 * time.Minute)
	same(t, "account", must(w.Accounts.SignIn(ctx, right)).Name, "mei")
}

func TestAPIKeys(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	other := w.secondServer().APIKeys
	secret := must(w.APIKeys.Create(ctx, bitstore.APIKey{Name: "app", Scopes: []bitstore.Scope{bitstore.ScopeRead}, Rate: 1}))
	same(t, "name", must(other.Authorize(ctx, secret, bitstore.ScopeRead)), "key app")
	refused(t, errOf(other.Authorize(ctx, secret, bitstore.ScopeRead)), bitstore.RateLimited, "1 requests")
	refused(t, errOf(other.Authorize(ctx, secret, bitstore.ScopeAdmin)), bitstore.Forbidden, "admin scope")
	refused(t, errOf(other.Authorize(ctx, "", bitstore.ScopeRead)), bitstore.Unauthorized, "Bearer")

	stored := fmt.Sprint(must(redistest.Client(t, w.options.URL).HGetAll(ctx, w.options.Prefix+":{meta}:config").Result()))
	same(t, "the name and the secret are stored", []bool{strings.Contains(stored, `"app"`), strings.Contains(stored, secret)}, []bool{true, false})

	check(w.APIKeys.Revoke(ctx, must(w.APIKeys.List(ctx))[0].ID))
	refused(t, errOf(other.Authorize(ctx, secret, bitstore.ScopeRead)), bitstore.Unauthorized, "Bearer")
}
