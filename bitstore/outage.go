package bitstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// memory is what a process needs to start while Redis is down. It holds no password hash and no secret.
type memory struct {
	Identity identity          `json:"identity"`
	Config   map[string]string `json:"config"`
}

func (s *Store) remember(fields map[string]string) {
	if s.onChange == nil {
		return
	}
	// Without its version, a remembered config is never taken for the current one.
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, func(field, _ string) bool {
		section, _, _ := strings.Cut(field, ":")
		return section == versionField || section == accountSection || section == webhookSection
	})
	s.onChange([]byte(encode(memory{s.id, fields})))
}

// recall opens the store from what was remembered of it.
func (s *Store) recall(o Options) error {
	m, err := decode[memory](string(o.Remembered))
	if err != nil {
		return err
	}
	m.Config[versionField] = "remembered"
	c, err := parseConfig(m.Config)
	if err != nil {
		return err
	}
	c.confirmed.Store(&time.Time{})
	s.config.Store(c)
	return cmp.Or(m.Identity.agrees(o), s.assume(m.Identity))
}

// erasedSince returns those of users who were erased at or after an instant.
func (s *Store) erasedSince(ctx context.Context, at time.Time, users ...string) (map[string]bool, error) {
	times := make([]*redis.StringCmd, len(users))
	err := s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for i, user := range users {
			times[i] = p.HGet(ctx, s.shardOf(user).keys.erased(), digest(user))
		}
	})
	erased := map[string]bool{}
	for i := 0; i < len(users) && err == nil; i++ {
		millis, absent := times[i].Int64()
		erased[users[i]] = absent == nil && millis >= at.UnixMilli()
	}
	return erased, err
}

// Replay records a check-in that arrived while the store was [Unavailable], on the day on which it arrived.
// The user ends with the same days as if it had been on time, and no fewer points. It can be repeated, and it
// does not bring back someone who has been erased since.
func (c *Checkins) Replay(ctx context.Context, in Checkin, arrived time.Time) error {
	arrived = arrived.In(c.s.zone)
	in.Date = DayOf(arrived)
	if err := in.check(); err != nil {
		return err
	}
	erased, err := c.s.erasedSince(ctx, arrived, in.User)
	if err != nil || erased[in.User] {
		return err
	}
	cfg, err := c.s.recentConfig(ctx)
	if err != nil || in.Date < cfg.floor(CheckinEvent, c.s.Today()) {
		return err
	}
	receipt, err := c.onTheDay(ctx, cfg, in, arrived)
	if err != nil || receipt.First {
		return err
	}
	// The day was there. If staff granted it meanwhile it has not paid yet, and if it was made up it is not active yet.
	if _, err := c.fillIn(ctx, cfg, in, arrived, Late); err != nil {
		return err
	}
	return c.s.Activity.write(ctx, []Event{{User: in.User, Name: ActiveEvent, Time: arrived}})
}

// Replay is [Activity.Track] for events that arrived while the store was [Unavailable]. It does not bring back
// someone who has been erased since. An event whose name no longer fits the limit counts as [ActiveEvent].
func (a *Activity) Replay(ctx context.Context, events []Event, arrived time.Time) error {
	events, err := a.resolve(events, arrived.In(a.s.zone))
	if err != nil {
		return err
	}
	users := make([]string, len(events))
	for i, e := range events {
		users[i] = e.User
	}
	erased, err := a.s.erasedSince(ctx, arrived, users...)
	if err != nil {
		return err
	}
	events = slices.DeleteFunc(events, func(e Event) bool { return erased[e.User] })
	for i, e := range events {
		if err := a.register(ctx, map[string]bool{e.Name: true}); CodeOf(err) == Invalid {
			events[i].Name = ActiveEvent
		} else if err != nil {
			return err
		}
	}
	return a.write(ctx, events)
}
