package checkin

import (
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
)

// dayKeys is shared: do not modify it.
type dayKeys struct {
	day, activeDay civil.Day
	quick          []string // what most check-ins need, after the user's ID map
	zoned          []string // what follows those unless the check-in is plain
	wideZones      string   // what follows those if the zone is wide, or the shared keys are sent
	shared         []string // what lua/lib/shared_keys.lua names
}

// keysOn returns the keys for a day of the program, and for the store's day on which the user was active.
func (p *program) keysOn(sh *keyspace.Shard, day, activeDay civil.Day) *dayKeys {
	cached := &p.dayKeys[sh.Number][day%3]
	if last := cached.Load(); last != nil && last.day == day && last.activeDay == activeDay {
		return last
	}
	keys := &dayKeys{
		day: day, activeDay: activeDay, wideZones: member.WideKey.In(sh),
		quick:  []string{member.Records.In(sh, p.Key), ranking.Log.In(sh, p.Key), p.series.QuickKey(sh, day), events.ActiveSeries.QuickKey(sh, activeDay), ledger.TotalsKey.In(sh)},
		zoned:  []string{member.ZonesKey.In(sh), ledger.Balances.In(sh)},
		shared: slices.Concat([]string{directory.Names.In(sh), directory.Known.In(sh)}, p.series.DayKeys(sh, day), events.ActiveSeries.DayKeys(sh, activeDay)),
	}
	cached.Store(keys)
	return keys
}

// isPlain says that a check-in has the store's days and the usual deadline, and so needs fewer keys.
func (p *program) isPlain(a attempt) bool {
	return p.isDefault() && a.zoneIsSure && (a.zone == nil || !p.UserZones) && p.DayStartsAt == 0 && p.MaxFreezes == 0
}

func (p *program) runCheckin(ctx context.Context, sh *keyspace.Shard, a attempt) (int, error) {
	day := p.keysOn(sh, a.Date, civil.DayOf(a.at.In(p.storeZone)))
	keys := append(append(make([]string, 0, 8), directory.IDs(sh, a.User)), day.quick...)
	zoned := p.zonedDayOf(a, day.activeDay)
	args := []any{a.User, p.factsOf(a, zoned)}
	script := p.plainScript
	if !p.isPlain(a) {
		script, keys = p.zonedScript, append(keys, day.zoned...)
	}
	note, entry := a.storedNote(), p.auditEntry(ctx, a.Checkin)
	var extraKeys []string
	if note != "" {
		extraKeys = append(extraKeys, p.notesOn(sh, a.Date))
	}
	if entry != "" {
		extraKeys = append(extraKeys, audit.PendingKey.In(sh))
	}
	if p.sendsGrants || p.sendsMilestones {
		extraKeys = append(extraKeys, ledger.Rewards.Keys(sh)...)
	}
	needsAll := a.needsAll || extraKeys != nil
	if needsAll || !a.zoneIsSure && zoned.code >= member.FirstWide {
		keys = append(keys, day.wideZones)
	}
	if needsAll {
		keys, args = slices.Concat(keys, day.shared, extraKeys), append(args, note, entry, a.unlocked, a.admitted)
	}
	return sh.DB.RunMerged(ctx, conn.Call{Script: script(), Keys: keys, Args: args})
}
