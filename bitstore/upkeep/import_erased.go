package upkeep

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// allocate returns the offset of each of a shard's users, by position. It first drops what the import has of a user from
// before they were erased. One who then has no day, and has not begun again in the store, gets [directory.NoOffset].
func (im *Import) allocate(ctx context.Context, sh *keyspace.Shard) ([]int, error) {
	part := &im.shards[sh.Number]
	erasures, err := directory.ErasuresIn(ctx, sh, part.users)
	if err != nil {
		return nil, err
	}
	if len(erasures) == 0 {
		return part.allocate(ctx, sh, part.users)
	}
	isGone := map[string]bool{}
	for user, at := range erasures {
		hasLaterDays := im.dropThrough(user, at)
		offset, err := directory.Offset(ctx, sh, user)
		if err != nil {
			return nil, err
		}
		if !hasLaterDays && offset == directory.NoOffset {
			isGone[user] = true
			im.dropUndated(user)
		}
	}
	for _, days := range part.days {
		maps.DeleteFunc(days, func(_ civil.Day, users *bitset.Set) bool { return users.Count() == 0 })
	}
	kept, err := part.allocate(ctx, sh, slices.DeleteFunc(slices.Clone(part.users), func(user string) bool { return isGone[user] }))
	if err != nil {
		return nil, err
	}
	offsets := slices.Repeat([]int{directory.NoOffset}, len(part.users))
	for position, user := range part.users {
		if !isGone[user] {
			offsets[position] = kept[0]
			kept = kept[1:]
		}
	}
	return offsets, nil
}

// allocate also notes which of users have an alias.
func (part *importedShard) allocate(ctx context.Context, sh *keyspace.Shard, users []string) ([]int, error) {
	offsets, err := directory.Allocate(ctx, sh, users)
	part.skipped = nil
	for i, offset := range offsets {
		if offset == directory.NoOffset {
			part.skipped = append(part.skipped, users[i])
		}
	}
	return offsets, err
}

// dropThrough drops a user's days and dated values up to an erasure. A date does not tell the hour, so that day goes too.
func (im *Import) dropThrough(user string, erasedAt time.Time) (hasLaterDays bool) {
	u := im.users[user]
	part, position := &im.shards[u.shard], int(u.position)
	for event, number := range im.events {
		if number >= len(part.days) {
			continue
		}
		last := im.lastDayAt(event, erasedAt)
		for day, users := range part.days[number] {
			if !users.Has(position) {
				continue
			}
			if day > last {
				hasLaterDays = true
				continue
			}
			users.Remove(position)
			part.erased.Add(position)
		}
	}
	zone := im.m.catalog.Clock.Zone
	nextDay := (civil.DayOf(erasedAt.In(zone)) + 1).Begins(zone)
	im.dropValues(u, func(at uint32) bool { return at != 0 && int64(at) < nextDay.Unix() })
	return hasLaterDays
}

var earliestZone = time.FixedZone("UTC+14", 14*60*60)

// lastDayAt returns the latest date that an instant can have had for a user. Their own zone was erased with them.
func (im *Import) lastDayAt(event string, at time.Time) civil.Day {
	c := im.m.catalog.Last()
	key, isProgram := member.ProgramOf(c, event)
	if p, _ := member.ProgramSection.Get(c, key); isProgram && p.UserZones && len(member.ZoneSection.In(c)) > 0 {
		return civil.DayOf(at.In(earliestZone))
	}
	return civil.DayOf(at.In(im.m.catalog.Clock.Zone))
}

func (im *Import) dropUndated(user string) {
	u := im.users[user]
	im.dropValues(u, func(uint32) bool { return true })
	delete(im.shards[u.shard].zones, user)
	im.shards[u.shard].erased.Add(int(u.position))
}

func (im *Import) dropValues(u importedUser, isDropped func(at uint32) bool) {
	for _, p := range im.properties {
		if codes := p.byShard[u.shard]; int(u.position) < len(codes) && isDropped(codes[u.position].at) {
			codes[u.position] = datedCode{}
		}
	}
}

func (im *Import) hasMetErasures() bool {
	return slices.ContainsFunc(im.shards, func(part importedShard) bool { return len(part.erased) > 0 })
}

// settleValues follows the writing of the properties. It keeps the values that users have got, which an erasure may have
// taken along meanwhile, and forgets those that only erased users have brought.
func (im *Import) settleValues(ctx context.Context) error {
	m := im.m
	for _, p := range im.properties {
		v, err := m.freshView(ctx, m.space.Meta)
		if err != nil {
			return err
		}
		written, leftOut := p.textsByUse()
		if _, err := m.values.Add(ctx, v.Config, p.declared, events.Server, written...); err != nil {
			return err
		}
		for _, text := range leftOut {
			if !im.hasMetErasures() || p.stored[text] != 0 {
				continue
			}
			if err := m.values.ForgetIfUnused(ctx, m.catalog, v, p.declared, p.values.Codes[text]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *importedProperty) textsByUse() (written, leftOut []string) {
	isWritten := make([]bool, len(p.texts))
	for _, codes := range p.byShard {
		for _, found := range codes {
			isWritten[found.code] = true
		}
	}
	for code := 1; code < len(p.texts); code++ {
		if isWritten[code] {
			written = append(written, p.texts[code])
		} else {
			leftOut = append(leftOut, p.texts[code])
		}
	}
	return written, leftOut
}
