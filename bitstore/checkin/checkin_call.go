package checkin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/books"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/outbox"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/record"
	"github.com/punchcard-app/punchcard/bitstore/internal/zones"
)

// dayKeys is shared: do not modify it.
type dayKeys struct {
	day, activeDay civil.Day
	quick          []string // what most check-ins need, after the user's ID map
	zoned          []string // what follows those unless the check-in is plain
	shared         []string // what lua/lib/shared_keys.lua names
}

// keysOn returns the keys for a day of the program, and for the store's day on which the user was active.
func (p *program) keysOn(sh *keyspace.Shard, day, activeDay civil.Day) *dayKeys {
	cached := &p.dayKeys[sh.Number][day%3]
	if last := cached.Load(); last != nil && last.day == day && last.activeDay == activeDay {
		return last
	}
	keys := &dayKeys{
		day: day, activeDay: activeDay,
		quick:  []string{record.Key.In(sh, p.Key), ranking.Log.In(sh, p.Key), p.series.QuickKey(sh, day), events.ActiveSeries.QuickKey(sh, activeDay), books.Totals.In(sh)},
		zoned:  []string{zones.Key.In(sh), books.Balances.In(sh)},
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
	args := append(make([]any, 0, 5), a.User, a.at.Unix(), codec.NewToken(), zoned.days)
	script := p.plainScript
	if !p.isPlain(a) {
		script, keys, args = p.zonedScript, append(keys, day.zoned...), append(args, zoned.inZone(a))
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
		extraKeys = append(extraKeys, outbox.Rewards.Keys(sh)...)
	}
	if a.needsAll || extraKeys != nil {
		keys, args = slices.Concat(keys, day.shared, extraKeys), append(args, note, entry, a.unlocked, a.admitted)
	}
	return sh.DB.RunMerged(ctx, conn.Call{Script: script(), Keys: keys, Args: args})
}

// zonedDay is the script's arguments that all users of one zone share on a day.
type zonedDay struct {
	day, activeDay         civil.Day
	days, anyZone, oneZone string
}

func (z *zonedDay) inZone(a attempt) string {
	if a.zoneIsSure {
		return z.anyZone
	}
	return z.oneZone
}

func (p *program) zonedDayOf(a attempt, activeDay civil.Day) *zonedDay {
	last, _ := p.zonedDays.Load(a.zone)
	z, _ := last.(*zonedDay)
	if z == nil || z.day != a.Date || z.activeDay != activeDay {
		z = p.newZonedDay(a.zone, a.Date, activeDay)
		p.zonedDays.Store(a.zone, z)
	}
	return z
}

func (p *program) newZonedDay(zone *time.Location, day, activeDay civil.Day) *zonedDay {
	var deadlines string
	for freezes := range civil.Day(p.MaxFreezes + 1) {
		deadlines += fmt.Sprintf("%07d", calendar.QuarterOf(p.daysIn(zone).Begins(day+2+freezes)))
	}
	code, hasCode := zones.Section.Get(p.cfg, zoneName(zone))
	expected := code.Text()
	if !hasCode && zone != nil {
		expected = "new" // nobody has it yet
	}
	return &zonedDay{day, activeDay, fmt.Sprintf("%d %d %d", day, civil.Monthly.Start(day), activeDay), deadlines, deadlines + expected}
}
