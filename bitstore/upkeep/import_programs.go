package upkeep

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// SetZone gives a user a time zone, such as America/New_York. Call it before adding their days. It is stored only if the user is added.
func (im *Import) SetZone(user, zone string) error {
	if _, err := member.LoadZone(zone); err != nil {
		return err
	}
	if err := valid.User(user); err != nil {
		return err
	}
	part := &im.shards[im.m.space.ShardOf(user).Number]
	if part.zones == nil {
		part.zones = map[string]string{}
	}
	if part.zones[user] != zone {
		part.zones[strings.Clone(user)] = strings.Clone(zone)
	}
	return nil
}

// DaysOf returns the zone in which an event's days are counted for a user, and the hour at which they start.
// That is the store's zone and midnight, except in a check-in program.
// It knows the zones that [Import.SetZone] was given, and those that [Import.ReadZones] has found.
func (im *Import) DaysOf(user, event string) (zone *time.Location, startsAt int) {
	c, zone := im.m.catalog.Last(), im.m.catalog.Clock.Zone
	key, isProgram := member.ProgramOf(c, event)
	if !isProgram {
		return zone, 0
	}
	p, _ := member.ProgramSection.Get(c, key)
	part := &im.shards[im.m.space.ShardOf(user).Number]
	if own := part.zones[user]; own != "" && p.UserZones {
		zone, _ = member.LoadZone(own) // SetZone has checked it
	} else if p.UserZones {
		zone = cmp.Or(part.storedZones[user], zone)
	}
	return zone, p.DayStartsAt
}

// mayBeToday accepts a check-in of a user whose zone is ahead of the store's, such as one in an export.
func (im *Import) mayBeToday(user, event string, day civil.Day) bool {
	c := im.m.catalog.Last()
	zone, _ := im.DaysOf(user, event)
	if day > 0 && day <= civil.DayOf(im.m.catalog.Clock.Now().In(zone)) {
		return true
	}
	_, isProgram := member.ProgramOf(c, event)
	return isProgram && day == im.today+1 && len(member.ZoneSection.In(c)) > 0
}

// ReadZones reads the zones that users have in the store, if an event's days depend on them.
// It reports whether any user's days of that event may be other than the next user's.
func (im *Import) ReadZones(ctx context.Context, event string) (matter bool, err error) {
	c := im.m.catalog.Last()
	key, isProgram := member.ProgramOf(c, event)
	if p, _ := member.ProgramSection.Get(c, key); !isProgram || !p.UserZones || len(member.ZoneSection.In(c)) == 0 {
		return false, nil
	}
	if im.shards[0].storedZones != nil {
		return true, nil
	}
	byCode := member.ZonesByCode(c)
	return true, im.m.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		codes, err := member.ZoneCodesIn(ctx, sh)
		if err != nil {
			return err
		}
		var offsets []int
		for offset := range codes.Len() {
			if member.ZoneAt(byCode, codes.At(offset)) != nil {
				offsets = append(offsets, offset)
			}
		}
		found := make(map[string]*time.Location, len(offsets))
		im.shards[sh.Number].storedZones = found
		return directory.EachName(ctx, sh, offsets, func(offset int, id string) { found[id] = byCode[codes.At(offset)] })
	})
}

func (im *Import) checkProgramDates(event string, day civil.Day) error {
	if event == streak.DefaultProgram { // it has no dates, and most rows are its
		return nil
	}
	c := im.m.catalog.Last()
	if key, isProgram := member.ProgramOf(c, event); isProgram {
		p, _ := member.ProgramSection.Get(c, key)
		return p.CheckHolds(day)
	}
	return nil
}
