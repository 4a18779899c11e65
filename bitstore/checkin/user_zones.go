package checkin

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

var setZonesScript = scripts.Script("set_zones")

// zoneChangesKept bounds what an app that sends another zone each time can store.
const zoneChangesKept = 10

// zoneHints remembers which zone a user probably has, so that their check-in takes one round trip. Users share its
// places, and a wrong hint costs only a trip or two more. It takes 16 MB, from when the first user has a zone.
type zoneHints struct {
	once  sync.Once
	codes []atomic.Uint32
}

var hintSeed = maphash.MakeSeed()

func (h *zoneHints) of(user string) *atomic.Uint32 {
	h.once.Do(func() { h.codes = make([]atomic.Uint32, 1<<22) })
	return &h.codes[maphash.String(hintSeed, user)%uint64(len(h.codes))]
}

// CheckZone refuses what [Users.SetZone] does not take.
func CheckZone(zone string) error { return Checkin{User: "any", TimeZone: zone}.check() }

// SetZone gives a user, who need not be known, a time zone such as America/New_York. With "" they have the store's again.
// That never brings a deadline forward.
func (u *Users) SetZone(ctx context.Context, id, zone string) error {
	if err := (Checkin{User: id, TimeZone: zone}).check(); err != nil {
		return err
	}
	if audit.Actor(ctx) == "" {
		return u.e.setZone(ctx, id, zone)
	}
	_, m, err := u.e.knownMember(ctx, "", id)
	if err != nil && fault.CodeOf(err) != fault.NotFound {
		return err
	}
	if err == nil && zoneName(m.zone) == zone {
		return u.e.space.ShardOf(id).Confirm(ctx)
	}
	if err := u.e.setZone(ctx, id, zone); err != nil {
		return err
	}
	return u.e.log.Record(ctx, audit.Entry{Action: "user.zone", User: id, Before: audit.Value("timezone", zoneName(m.zone)), After: audit.Value("timezone", zone)})
}

func (e *engine) setZone(ctx context.Context, user, zone string) error {
	return e.setZones(ctx, e.space.ShardOf(user), map[string]string{user: zone})
}

// setZones stores the zones first. If it is cut short after that, a board may drop a streak that a check-in still continues.
func (e *engine) setZones(ctx context.Context, sh *keyspace.Shard, byUser map[string]string) error {
	if len(byUser) == 0 {
		return nil
	}
	cfg, err := e.catalog.Recent(ctx)
	if err != nil {
		return err
	}
	needsNoCode := func(name string) bool {
		return name == "" || member.ZoneSection.Has(cfg, name) && e.catalog.IsReplicated(cfg)
	}
	names := slices.DeleteFunc(slices.Collect(maps.Values(byUser)), needsNoCode)
	if len(names) > 0 {
		if cfg, err = member.RegisterZones(ctx, e.catalog, names...); err != nil {
			return err
		}
	}
	moved := map[string]member.ZoneCode{} // from where
	for users := range slices.Chunk(slices.Collect(maps.Keys(byUser)), directory.UsersPerScript) {
		keys, args := directory.WithUsers(sh, []string{directory.Names.In(sh), directory.Known.In(sh), member.ZonesKey.In(sh), member.WideKey.In(sh)}, users)
		codes := make([]member.ZoneCode, len(users))
		for i, user := range users {
			codes[i], _ = member.ZoneSection.Get(cfg, byUser[user])
			args = append(args, int(codes[i]))
		}
		old, err := sh.DB.Run(ctx, setZonesScript, keys, args...).Int64Slice()
		if err != nil {
			return err
		}
		for i, user := range users {
			e.hints.of(user).Store(uint32(codes[i]))
			if old[i] >= 0 && member.ZoneCode(old[i]) != codes[i] {
				moved[user] = member.ZoneCode(old[i])
			}
		}
	}
	for _, p := range e.programsWhere(cfg, func(p *member.StoredProgram) bool {
		return len(moved) > 0 && p.UserZones && !p.HasEnded(e.clock.Today())
	}) {
		if err := p.afterMove(context.WithoutCancel(ctx), sh, moved); err != nil {
			return err
		}
	}
	return nil
}

// afterMove works out the deadlines of users whose zone has changed, and notes the change, if it can affect their streak
// or an event that may yet arrive.
func (p *program) afterMove(ctx context.Context, sh *keyspace.Shard, from map[string]member.ZoneCode) error {
	members, err := p.lookup(ctx, sh, slices.Collect(maps.Keys(from)))
	var affected []string
	for _, m := range members {
		if m.record.Streak(member.MomentOf(p.clock.Now().AddDate(0, 0, -2-p.MakeupDays))) > 0 {
			affected = append(affected, m.id)
		}
	}
	if err != nil {
		return err
	}
	_, err = p.amend(ctx, sh, amendment{action: keepDay, at: p.clock.Now(), decide: func(h *history) (*verdict, error) {
		old, err := p.zoneOf(ctx, from[h.id])
		for _, day := range h.bridges() {
			if day >= h.clock.At(p.clock.Now()) { // it is not over any more
				h.unbridge(day, member.MaxFreezes)
			}
		}
		h.forgetOldMoves()
		return &verdict{change: &storedChange{Change: Change{Kind: Moved, FromZone: zoneName(old), ToZone: zoneName(h.zone)}}}, err
	}}, affected)
	return err
}

func (m *mbr) forgetOldMoves() {
	moves := 0
	for i, c := range slices.Backward(m.changes) {
		if c.Kind == Moved {
			if moves++; moves == zoneChangesKept {
				m.changes = slices.Concat(m.changes[:i], m.changes[i+1:])
				return
			}
		}
	}
}

func zoneName(zone *time.Location) string {
	if zone == nil {
		return ""
	}
	return zone.String()
}

// zoneAt returns the zone that the mbr had at an instant, as far as their changes tell, and whether it has changed since.
func (m mbr) zoneAt(at time.Time) (zone *time.Location, hasChanged bool) {
	for _, c := range m.changes {
		if c.Kind == Moved && c.At.After(at) {
			zone, _ = member.LoadZone(c.FromZone) // nil for none
			return zone, true
		}
	}
	return m.zone, false
}
