package bitstore

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/crypto/bcrypt"
)

// Failed sign-ins are counted in Redis, so the limits hold across servers.
const (
	attemptWindow      = 15 * time.Minute
	attemptsPerAccount = 10
	attemptsPerAddress = 50
)

// decoyHash makes a wrong name take as long as a wrong password.
var decoyHash = sync.OnceValue(func() []byte {
	hash, _ := hashPassword(newToken())
	return hash
})

// SignIn asks to check a password.
type SignIn struct {
	Name     string
	Password string
	Address  string // the client's, for the limit on attempts
}

// SignIn returns the account if the password is right. After too many failures for a name or from an
// address it is [RateLimited] until the quarter of an hour ends.
func (a *Accounts) SignIn(ctx context.Context, in SignIn) (Account, error) {
	c, err := a.s.freshConfig(ctx)
	if err != nil {
		return Account{}, err
	}
	found, unknown := c.account(in.Name)
	window := a.s.Now().Truncate(attemptWindow)
	// The stamp is in the key so that resetting a password also lifts the limit.
	byAccount := a.s.meta.attempts(window.Unix(), digest("account:"+found.Stamp+accountField(in.Name)))
	byAddress := a.s.meta.attempts(window.Unix(), digest("address:"+in.Address))
	// Counting comes first, so that attempts made at the same time cannot all get in under the limit.
	var ofAccount, ofAddress *redis.IntCmd
	err = a.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		ofAccount, ofAddress = p.Incr(ctx, byAccount), p.Incr(ctx, byAddress)
		p.Expire(ctx, byAccount, 2*attemptWindow)
		p.Expire(ctx, byAddress, 2*attemptWindow)
	})
	if err != nil {
		return Account{}, err
	}
	if ofAccount.Val() > attemptsPerAccount || ofAddress.Val() > attemptsPerAddress {
		return Account{}, fail(RateLimited, "too many failed sign-ins; try again at %s", window.Add(attemptWindow).Format("15:04 MST"))
	}
	if unknown != nil {
		found.Hash = decoyHash()
	}
	if bcrypt.CompareHashAndPassword(found.Hash, []byte(in.Password)) != nil || unknown != nil {
		return Account{}, fail(Unauthorized, "the name or the password is wrong")
	}
	return found.Account, a.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		p.Del(ctx, byAccount)
		p.Decr(ctx, byAddress)
	})
}
