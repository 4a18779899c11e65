package bitstore

import (
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

var heartbeatScript = script("heartbeat")

// Presence knows who is online: those with a heartbeat within [Settings.PresenceWindow] and no sign-off since.
// Heartbeats make nobody active or known.
type Presence struct{ s *Store }

// All in seconds. The clock decides which bitmaps count; their TTLs only free the memory afterwards.
const (
	sliceLength       = 30 // so someone who vanishes goes offline up to this long after the window has passed
	maxPresenceWindow = 900
	quarterLength     = 900
	quartersKept      = 96
)

// Heartbeat notes that a user is online now.
func (p *Presence) Heartbeat(ctx context.Context, user string) error {
	if err := checkUser(user); err != nil {
		return err
	}
	k, now := p.s.shardOf(user).keys, p.s.Now().Unix()
	return p.s.db.RunShared(ctx, heartbeatScript, []string{k.ids(user), k.names(), k.online(now / sliceLength), k.seen(now / quarterLength)},
		user, maxPresenceWindow+4*sliceLength, (quartersKept+2)*quarterLength).Err()
}

// slicesWithin lists the bitmaps of the last seconds, and the next one, for a server whose clock is ahead.
func (k shardKeys) slicesWithin(seconds int, now time.Time) (keys []string) {
	for slice := (now.Unix() - int64(seconds)) / sliceLength; slice <= now.Unix()/sliceLength+1; slice++ {
		keys = append(keys, k.online(slice))
	}
	return keys
}

// SignOff takes a user offline at once.
func (p *Presence) SignOff(ctx context.Context, user string) error {
	_, err := p.s.clearBits(ctx, user, p.s.shardOf(user).keys.slicesWithin(maxPresenceWindow, p.s.Now()))
	return err
}

// Online reports whether a user is online. To count or list all who are, use a rule with [OpOnline].
func (p *Presence) Online(ctx context.Context, user string) (bool, error) {
	c, err := p.s.recentConfig(ctx)
	if err != nil {
		return false, err
	}
	set, err := p.s.testBits(ctx, user, p.s.shardOf(user).keys.slicesWithin(c.settings.PresenceWindow, p.s.Now()))
	return slices.Contains(set, true), err
}

// Quarter is the users who sent a heartbeat in a quarter of an hour.
type Quarter struct {
	Start time.Time `json:"start"`
	Users int       `json:"users"`
}

// LastDay returns the last 96 quarters of an hour, ending with the running one.
func (p *Presence) LastDay(ctx context.Context) (quarters []Quarter, err error) {
	now := p.s.Now().Unix() / quarterLength
	for n := now - quartersKept + 1; n <= now; n++ {
		users, err := p.s.countEverywhere(ctx, func(k shardKeys) string { return k.seen(n) })
		if err != nil {
			return nil, err
		}
		quarters = append(quarters, Quarter{time.Unix(n*quarterLength, 0).In(p.s.zone), users})
	}
	return quarters, nil
}

func (c *compiler) online(r Rule) (selector, error) {
	if r.At == 0 {
		return func(ctx context.Context, sh *shard) (bitset.Set, error) {
			return sh.set(ctx, sh.keys.slicesWithin(c.config.settings.PresenceWindow, c.now)...)
		}, nil
	}
	if age := c.now.Unix()/quarterLength - r.At/quarterLength; age < 0 || age > quartersKept {
		return nil, invalid("at", "who was online is kept for the last day only")
	}
	return inBitmap(func(k shardKeys) string { return k.seen(r.At / quarterLength) }), nil
}
