package access

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/crypto/bcrypt"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Failed sign-ins are counted in Redis, so the limits hold across servers.
const (
	attemptWindow      = 15 * time.Minute
	attemptsPerAccount = 10
	attemptsPerAddress = 50
)

// The sign-ins of one account or address in one window.
var attemptsKey = kinds.Add(keyspace.Kind{
	Name: "attempts", Meta: true, Type: keyspace.String, List: keyspace.Unlisted, Backup: keyspace.NotCopied, InEmptyStore: true,
	Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
})

func (a *Accounts) attempts(window time.Time, who string) string {
	return attemptsKey.Named(a.meta, strconv.FormatInt(window.Unix(), 10)+":"+codec.Digest(who))
}

// SignIn asks to check a password.
type SignIn struct {
	Name     string
	Password string
	Address  string // the client's, for the limit on attempts
}

// SignIn returns the account if the password is right. After too many failures for a name or from an
// address it is rate-limited until the quarter of an hour ends.
func (a *Accounts) SignIn(ctx context.Context, in SignIn) (Account, error) {
	c, err := a.catalog.Fresh(ctx)
	if err != nil {
		return Account{}, err
	}
	if !takesPasswords(c) {
		return Account{}, fault.New(fault.Forbidden, "passwords_off", "passwords are switched off; use single sign-on")
	}
	found, unknown := findAccount(c, in.Name)
	window := a.clock.Now().Truncate(attemptWindow)
	// The stamp is in the key so that resetting a password also lifts the limit.
	byAccount := a.attempts(window, "account:"+found.Stamp+accountField(in.Name))
	byAddress := a.attempts(window, "address:"+in.Address)
	// Counting comes first, so that attempts made at the same time cannot all get in under the limit.
	var ofAccount, ofAddress *redis.IntCmd
	err = a.meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
		ofAccount = p.Incr(ctx, byAccount)
		ofAddress = p.Incr(ctx, byAddress)
		p.Expire(ctx, byAccount, 2*attemptWindow)
		p.Expire(ctx, byAddress, 2*attemptWindow)
	})
	if err != nil {
		return Account{}, err
	}
	if ofAccount.Val() > attemptsPerAccount || ofAddress.Val() > attemptsPerAddress {
		return Account{}, fault.New(fault.RateLimited, "too_many_sign_ins",
			"too many failed sign-ins; try again at %s", window.Add(attemptWindow).Format("15:04 MST"))
	}
	refused := unknown != nil || found.Hash == nil || found.Role == "" || signOnRules(c).PasswordsOff && !found.Recovered
	if refused {
		found.Hash = a.decoyHash()
	}
	if bcrypt.CompareHashAndPassword(found.Hash, []byte(in.Password)) != nil || refused {
		return Account{}, fault.New(fault.Unauthorized, "wrong_password", "the name or the password is wrong")
	}
	return found.Account, a.meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
		p.Del(ctx, byAccount)
		p.Decr(ctx, byAddress)
	})
}
