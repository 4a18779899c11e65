package checkin

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// Codes that no zone has.
const (
	anyZone member.ZoneCode = math.MaxUint16 - iota // the script need not compare
	newZone                                         // nobody has it yet
)

// factsOf returns the argument that lua/checkin.lua calls facts. Redis takes one argument quicker than several.
func (p *program) factsOf(a attempt, z *zonedDay) []byte {
	code := z.code
	if a.zoneIsSure {
		code = anyZone
	}
	facts := append(make([]byte, 0, 32), codec.NewToken()...)
	facts = append(binary.BigEndian.AppendUint32(facts, uint32(a.at.Unix())), z.days...)
	if p.isPlain(a) {
		return facts
	}
	return append(binary.BigEndian.AppendUint16(facts, uint16(code)), z.deadlines...)
}

// zonedDay is the facts that all users of one zone share on a day.
type zonedDay struct {
	day, activeDay  civil.Day
	code            member.ZoneCode
	days, deadlines []byte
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
	code, hasCode := member.ZoneSection.Get(p.cfg, zoneName(zone))
	if !hasCode && zone != nil {
		code = newZone
	}
	z := &zonedDay{day: day, activeDay: activeDay, code: code}
	for _, d := range []civil.Day{day, civil.Monthly.Start(day), activeDay} {
		z.days = binary.BigEndian.AppendUint16(z.days, uint16(d))
	}
	for freezes := range civil.Day(p.MaxFreezes + 1) {
		quarter := civil.QuarterOf(p.daysIn(zone).Begins(day + 2 + freezes))
		z.deadlines = append(z.deadlines, byte(quarter>>16), byte(quarter>>8), byte(quarter))
	}
	return z
}
