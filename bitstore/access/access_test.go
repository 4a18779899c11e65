package access_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestTheLastAdminStays(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	admin := access.NewAccount{Name: "Mei", Password: "correct horse", Role: access.Admin, OnlyIfFirst: true}
	Must(w.Accounts.Create(ctx, admin))
	admin.Name = "sam"
	Refused(t, ErrOf(w.Accounts.Create(ctx, admin)), fault.Conflict, "set up already")
	Refused(t, w.Accounts.Remove(ctx, "mei"), fault.Conflict, "only admin")
	Refused(t, w.Accounts.SetRole(ctx, "mei", access.Viewer), fault.Conflict, "only admin")
	admin.OnlyIfFirst = false
	Must(w.Accounts.Create(ctx, admin))
	Check(w.Accounts.Remove(ctx, "mei"))
}

func TestSignInIsRateLimited(t *testing.T) {
	redistest.Slow(t)
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Must(w.Accounts.Create(ctx, access.NewAccount{Name: "mei", Password: "correct horse", Role: access.Admin}))
	for i := range 10 {
		_, err := w.Accounts.SignIn(ctx, access.SignIn{Name: "mei", Password: "wrong", Address: fmt.Sprint(i)})
		Refused(t, err, fault.Unauthorized, "wrong")
	}
	right := access.SignIn{Name: "MEI", Password: "correct horse"}
	Refused(t, ErrOf(w.SecondServer().Accounts.SignIn(ctx, right)), fault.RateLimited, "09:15")
	w.Clock.Advance(15 * time.Minute)
	Same(t, "account", Must(w.Accounts.SignIn(ctx, right)).Name, "mei")
}

func TestAPIKeys(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	other := w.SecondServer().APIKeys
	secret := Must(w.APIKeys.Create(ctx, access.APIKey{Name: "app", Scopes: []access.Scope{access.ScopeRead}, Rate: 1}))
	Same(t, "name", Must(other.Authorize(ctx, secret, access.ScopeRead)), "key app")
	Refused(t, ErrOf(other.Authorize(ctx, secret, access.ScopeRead)), fault.RateLimited, "1 requests")
	Refused(t, ErrOf(other.Authorize(ctx, secret, access.ScopeAdmin)), fault.Forbidden, "admin scope")
	Refused(t, ErrOf(other.Authorize(ctx, "", access.ScopeRead)), fault.Unauthorized, "Bearer")

	stored := fmt.Sprint(Must(redistest.Client(t, w.Options.URL).HGetAll(ctx, w.Options.Prefix+":{meta}:config").Result()))
	Same(t, "the name and the secret are stored",
		[]bool{strings.Contains(stored, `"app"`), strings.Contains(stored, secret)}, []bool{true, false})

	Check(w.APIKeys.Revoke(ctx, Must(w.APIKeys.List(ctx))[0].ID))
	Refused(t, ErrOf(other.Authorize(ctx, secret, access.ScopeRead)), fault.Unauthorized, "Bearer")
}

// Check-ins trust the config for some milliseconds, which the change has to outwait.
func TestAChangeReachesTheNextCheckinOnABusyServer(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	busy := w.SecondServer()
	authorize := func(secret string) error { return ErrOf(busy.APIKeys.Authorize(ctx, secret, access.ScopeCheckins)) }
	for points := 1; points <= 3; points++ {
		secret := Must(w.APIKeys.Create(ctx, access.APIKey{Name: "app", Scopes: []access.Scope{access.ScopeCheckins}}))
		Check(authorize(secret))
		Check(w.UpdateSettings(ctx, func(s *bitstore.Settings) { s.DailyPoints = points }))
		Check(authorize(secret))
		Same(t, "points", Must(busy.Checkins.CheckIn(ctx, checkin.Checkin{User: fmt.Sprint(points)})).Points, points)
		Check(w.APIKeys.Revoke(ctx, Must(w.APIKeys.List(ctx))[0].ID))
		Refused(t, authorize(secret), fault.Unauthorized, "valid API key")
	}
}
