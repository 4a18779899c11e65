package bitstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
)

// Accounts are the staff who sign in to the dashboard.
type Accounts struct{ s *Store }

// Role says what an account may do. Each includes those before it.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"   // reads, and saves audiences
	Operator Role = "operator" // also checks users in and repairs streaks
	Admin    Role = "admin"    // also changes flags, settings, accounts and keys
)

var roles = []Role{Viewer, Operator, Admin}

// Includes reports whether r may do all that other may.
func (r Role) Includes(other Role) bool {
	return slices.Contains(roles, other) && slices.Index(roles, r) >= slices.Index(roles, other)
}

func (r Role) check() error {
	if !slices.Contains(roles, r) {
		return invalid("role", "the role is viewer, operator or admin, not %.40q", r)
	}
	return nil
}

// Account is a member of staff. Names are compared without regard to letter case.
type Account struct {
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created"`
	// Stamp changes with the password, so that a session which remembers it ends then.
	Stamp string `json:"stamp"`
}

type account struct {
	Account
	Hash []byte `json:"hash"`
}

// NewAccount asks to create an account.
type NewAccount struct {
	Name     string
	Password string
	Role     Role
	// OnlyIfFirst refuses it if the store has an account already.
	OnlyIfFirst bool
}

const (
	minPassword = 8
	maxPassword = 72 // bytes; bcrypt's limit
	maxAccounts = 1000
)

func accountField(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func hashPassword(password string) ([]byte, error) {
	if utf8.RuneCountInString(password) < minPassword || len(password) > maxPassword {
		return nil, invalid("password", "a password needs at least %d characters, and at most %d bytes", minPassword, maxPassword)
	}
	return bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
}

// Create adds an account.
func (a *Accounts) Create(ctx context.Context, n NewAccount) (Account, error) {
	created := Account{Name: strings.TrimSpace(n.Name), Role: n.Role, Created: a.s.Now().Truncate(time.Second), Stamp: newToken()}
	if err := cmp.Or(checkRequired("name", "the name", created.Name, maxNameBytes), n.Role.check()); err != nil {
		return Account{}, err
	}
	hash, err := hashPassword(n.Password)
	if err != nil {
		return Account{}, err
	}
	return created, a.s.configure(ctx, func(c *config, e *edit) error {
		_, taken := c.accounts[accountField(n.Name)]
		switch {
		case n.OnlyIfFirst && len(c.accounts) > 0:
			return fail(Conflict, "this store has been set up already; sign in instead")
		case taken:
			return &Error{Code: Conflict, Field: "name", Message: "an account named " + created.Name + " exists already"}
		case len(c.accounts) >= maxAccounts:
			return invalid("name", "a store holds at most %d accounts", maxAccounts)
		}
		put(e, accountSection, accountField(n.Name), account{created, hash})
		e.audit(AuditEntry{Action: "account.create", Subject: created.Name, After: "role: " + string(n.Role)})
		return nil
	})
}

// List returns all accounts, by name.
func (a *Accounts) List(ctx context.Context) ([]Account, error) {
	c, err := a.s.freshConfig(ctx)
	if err != nil {
		return nil, err
	}
	accounts := []Account{}
	for _, field := range slices.Sorted(maps.Keys(c.accounts)) {
		accounts = append(accounts, c.accounts[field].Account)
	}
	return accounts, nil
}

func (c *config) account(name string) (account, error) {
	found, exists := c.accounts[accountField(name)]
	if !exists {
		return found, fail(NotFound, "no account is named %.128q", name)
	}
	return found, nil
}

// Get returns an account as it is now.
func (a *Accounts) Get(ctx context.Context, name string) (Account, error) {
	c, err := a.s.freshConfig(ctx)
	if err != nil {
		return Account{}, err
	}
	found, err := c.account(name)
	return found.Account, err
}

// change edits an account that exists. Unless it staysAdmin, another admin has to remain.
func (a *Accounts) change(ctx context.Context, name string, staysAdmin bool, apply func(account, *edit)) error {
	return a.s.configure(ctx, func(c *config, e *edit) error {
		found, err := c.account(name)
		if err != nil {
			return err
		}
		isOtherAdmin := func(other account) bool { return other.Role == Admin && other.Name != found.Name }
		if found.Role == Admin && !staysAdmin && !slices.ContainsFunc(slices.Collect(maps.Values(c.accounts)), isOtherAdmin) {
			return fail(Conflict, "%s is the only admin; make someone else an admin first", found.Name)
		}
		apply(found, e)
		return nil
	})
}

// SetRole changes an account's role. The last admin stays one.
func (a *Accounts) SetRole(ctx context.Context, name string, role Role) error {
	if err := role.check(); err != nil {
		return err
	}
	return a.change(ctx, name, role == Admin, func(found account, e *edit) {
		if found.Role != role {
			e.audit(AuditEntry{Action: "account.role", Subject: found.Name, Before: "role: " + string(found.Role), After: "role: " + string(role)})
			found.Role = role
			put(e, accountSection, accountField(name), found)
		}
	})
}

// SetPassword replaces an account's password, and so its stamp.
func (a *Accounts) SetPassword(ctx context.Context, name, password string) error {
	hash, err := hashPassword(password)
	if err != nil {
		return err
	}
	return a.change(ctx, name, true, func(found account, e *edit) {
		found.Hash, found.Stamp = hash, newToken()
		put(e, accountSection, accountField(name), found)
		e.audit(AuditEntry{Action: "account.password", Subject: found.Name, After: "a new password"})
	})
}

// Remove deletes an account. The last admin stays.
func (a *Accounts) Remove(ctx context.Context, name string) error {
	return a.change(ctx, name, false, func(found account, e *edit) {
		e.remove(accountSection, accountField(name))
		e.audit(AuditEntry{Action: "account.remove", Subject: found.Name, Before: "role: " + string(found.Role)})
	})
}
