package access_test

import (
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
)

func TestWhatEndsAUserToken(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	other := w.SecondServer()
	key := Must(w.APIKeys.Create(ctx, access.APIKey{Name: "app", Scopes: []access.Scope{access.ScopeCheckins}}))
	issue := func(user string, seconds int) string { return Must(w.Tokens.Issue(ctx, key, user, seconds)).Token }
	short, ada, bob := issue("ada", 60), issue("ada", 0), issue("bob", 0)
	Same(t, "on another server", Must(other.Tokens.Verify(ctx, short)), "ada")

	parts, bobs := strings.Split(ada, "."), strings.Split(bob, ".")
	claims := jwt.RegisteredClaims{Subject: "ada", ExpiresAt: jwt.NewNumericDate(w.Now().Add(time.Hour))}
	unsigned := Must(jwt.NewWithClaims(jwt.SigningMethodNone, claims).
		SignedString(jwt.UnsafeAllowNoneSignatureType))
	for _, wrong := range []string{parts[0] + "." + bobs[1] + "." + parts[2], unsigned, ada[:len(ada)-4]} {
		Refused(t, ErrOf(other.Tokens.Verify(ctx, wrong)), fault.Unauthorized, "not a user token")
	}

	w.Clock.Advance(time.Minute)
	Refused(t, ErrOf(other.Tokens.Verify(ctx, short)), fault.Unauthorized, "expired")
	w.CheckIn("ada")
	Check(w.Users.Erase(ctx, "ada"))
	Refused(t, ErrOf(other.Tokens.Verify(ctx, ada)), fault.Unauthorized, "erased")
	Same(t, "a new one", Must(other.Tokens.Verify(ctx, issue("ada", 0))), "ada")
	Same(t, "another user's", Must(other.Tokens.Verify(ctx, bob)), "bob")
	Check(w.APIKeys.Revoke(ctx, Must(w.APIKeys.List(ctx))[0].ID))
	Refused(t, ErrOf(other.Tokens.Verify(ctx, bob)), fault.Unauthorized, "revoked")
}

func TestAUsersTokensShareARate(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	key := Must(w.APIKeys.Create(ctx, access.APIKey{Name: "app", Scopes: []access.Scope{access.ScopeCheckins}}))
	verify := func(user string, seconds int) error {
		return ErrOf(w.Tokens.Verify(ctx, Must(w.Tokens.Issue(ctx, key, user, seconds)).Token))
	}
	for n := range 30 {
		Check(verify("ada", 100+n))
	}
	Refused(t, verify("ada", 0), fault.RateLimited, "5 requests a second")
	Check(verify("bob", 0))
	w.Clock.Advance(time.Second)
	Check(verify("ada", 0))
}
