package bitstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// Audiences counts and lists the users whom a [Rule] selects, and saves sets of users under a name.
type Audiences struct{ s *Store }

// Audience is a saved set of users.
type Audience struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Snapshot  bool      `json:"snapshot" doc:"Its members are frozen. Otherwise its rule is applied afresh at each use."`
	Rule      *Rule     `json:"rule,omitempty" doc:"Absent for an uploaded list."`
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"created_by"`
}

// Users selects the audience's members.
func (a Audience) Users() Rule { return Rule{Op: OpAudience, Name: a.ID} }

// NewAudience asks to save either a rule or a list of users, who need not have been seen.
type NewAudience struct {
	Name     string
	Rule     *Rule
	Snapshot bool // freeze the rule's users as they are now; a list is always frozen
	Users    []string
}

const (
	maxAudiences = 500
	// MaxListed is the most users that an audience can be made of by listing them.
	MaxListed = 1_000_000
)

func (n NewAudience) check() error {
	err := cmp.Or(checkRequired("name", "the name", n.Name, maxNameBytes),
		checkRange("users", "the number of users", len(n.Users), 0, MaxListed))
	if (n.Rule == nil) == (len(n.Users) == 0) {
		err = cmp.Or(err, invalid("users", "give either a rule or a list of at least one user"))
	}
	for i, user := range n.Users {
		if bad := checkUser(user); bad != nil {
			return cmp.Or(err, invalid("users", "user %d: %v", i+1, bad))
		}
	}
	return err
}

// Save stores an audience.
func (a *Audiences) Save(ctx context.Context, n NewAudience) (Audience, error) {
	n.Name = strings.TrimSpace(n.Name)
	if err := n.check(); err != nil {
		return Audience{}, err
	}
	saved := Audience{
		ID: digest(newToken())[:12], Name: n.Name, Snapshot: n.Snapshot || n.Rule == nil, Rule: n.Rule,
		Created: a.s.Now().Truncate(time.Second), CreatedBy: actorOrDefault(ctx),
	}
	c, err := a.s.freshConfig(ctx)
	if err == nil {
		err = a.admit(c, saved)
	}
	if err == nil {
		err = a.s.ensureCreated(ctx)
	}
	if err != nil {
		return Audience{}, err
	}
	if saved.Snapshot {
		if err := a.freeze(ctx, saved.ID, n); err != nil {
			return Audience{}, cmp.Or(err, a.dropSnapshot(ctx, saved.ID))
		}
	}
	err = a.s.configure(ctx, func(c *config, e *edit) error {
		put(e, audienceSection, saved.ID, saved)
		e.audit(changed("audience.save", saved.Name, nil, &saved))
		return a.admit(c, saved)
	})
	// After an outage the audience may have been saved all the same, and then needs its bitmaps.
	if err != nil && CodeOf(err) != Unavailable {
		return Audience{}, cmp.Or(err, a.dropSnapshot(ctx, saved.ID))
	}
	return saved, err
}

func (a *Audiences) admit(c *config, saved Audience) error {
	if len(c.audiences) >= maxAudiences {
		return invalid("name", "a store holds at most %d audiences", maxAudiences)
	}
	for _, other := range c.audiences {
		if other.Name == saved.Name && other.ID != saved.ID {
			return &Error{Code: Conflict, Field: "name", Message: "an audience named " + saved.Name + " exists already"}
		}
	}
	if saved.Rule == nil {
		return nil
	}
	limits := savedLimits
	if saved.Snapshot {
		limits = queryLimits
	}
	_, err := c.compile(*saved.Rule, a.s.Now(), limits)
	return err
}

func (a *Audiences) freeze(ctx context.Context, id string, n NewAudience) (err error) {
	members := a.s.listed(n.Users)
	if n.Rule != nil {
		if members, err = a.s.compile(ctx, *n.Rule); err != nil {
			return err
		}
	}
	return a.s.eachShard(ctx, func(ctx context.Context, sh *shard) error {
		users, err := members(ctx, sh)
		if err != nil || len(users) == 0 {
			return err
		}
		return a.s.db.Pipe(ctx, func(p redis.Pipeliner) { p.Set(ctx, sh.keys.snapshot(id), users.Bytes(), 0) })
	})
}

// listed selects users by ID, and gives an offset to each who has none.
func (s *Store) listed(users []string) selector {
	groups := s.byShard(users)
	return func(ctx context.Context, sh *shard) (set bitset.Set, err error) {
		offsets, err := sh.allocate(ctx, groups[sh.number])
		for _, offset := range offsets {
			set.Add(offset)
		}
		return set, err
	}
}

func (a *Audiences) dropSnapshot(ctx context.Context, id string) error {
	return a.s.unlinkEverywhere(context.WithoutCancel(ctx), func(k shardKeys) string { return k.snapshot(id) })
}

func (c *config) audience(id string) (Audience, error) {
	found, exists := c.audiences[id]
	if !exists {
		return found, fail(NotFound, "no audience has the ID %.40q", id)
	}
	return decode[Audience](encode(found)) // a copy, as the config is shared
}

// Get returns one audience.
func (a *Audiences) Get(ctx context.Context, id string) (Audience, error) {
	c, err := a.s.freshConfig(ctx)
	if err != nil {
		return Audience{}, err
	}
	return c.audience(id)
}

// List returns all audiences, by name.
func (a *Audiences) List(ctx context.Context) ([]Audience, error) {
	c, err := a.s.freshConfig(ctx)
	if err != nil {
		return nil, err
	}
	audiences := slices.AppendSeq([]Audience{}, maps.Values(c.audiences))
	slices.SortFunc(audiences, func(a, b Audience) int { return cmp.Compare(a.Name, b.Name) })
	return decode[[]Audience](encode(audiences))
}

// Delete removes an audience that no other audience and no flag uses.
func (a *Audiences) Delete(ctx context.Context, id string) error {
	err := a.s.configure(ctx, func(c *config, e *edit) error {
		found, err := c.audience(id)
		e.remove(audienceSection, id)
		e.audit(changed("audience.delete", found.Name, &found, nil))
		return cmp.Or(err, c.checkUnused(id, OpAudience))
	})
	if err != nil {
		return err
	}
	return a.dropSnapshot(ctx, id)
}

// checkUnused refuses to take away what a saved rule names with one of ops.
func (c *config) checkUnused(name string, ops ...Op) error {
	for _, flag := range c.liveFlags {
		if flag.Audience == name && slices.Contains(ops, OpAudience) {
			return fail(Conflict, "the flag %s uses it; change that first", flag.Key)
		}
	}
	var names func(Rule) bool
	names = func(r Rule) bool {
		named := r.Name == name || (r.Return != nil && r.Return.Event == name)
		return (named && slices.Contains(ops, r.Op)) || slices.ContainsFunc(r.Of, names)
	}
	for _, other := range c.audiences {
		if !other.Snapshot && names(*other.Rule) {
			return fail(Conflict, "the audience %q uses it; delete that first", other.Name)
		}
	}
	return nil
}
