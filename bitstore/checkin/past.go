package checkin

import (
	"context"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// past sums up a user's expired check-ins, so that a rebuild from the bits that remain is still exact.
// It is packed by offset as four big-endian pairs of bytes, and each year's sum as one more pair.
type past struct {
	last                civil.Day
	run, longest, total int
}

const pastSize, yearSumSize = 8, 2

var (
	// Each user's past, by offset.
	pastKey = member.AddKind(&kinds, keyspace.Kind{
		Name: "past", Type: keyspace.String, Backup: keyspace.Copied, Erase: keyspace.Zero(pastSize), Usage: keyspace.CountedAs(member.UsageRow),
	}, nil)
	// Each user's expired days of one year, by offset.
	pastYearKey = member.AddKind(&kinds, keyspace.Kind{
		Name: "past-year", Type: keyspace.String, Backup: keyspace.Copied, Erase: keyspace.Zero(yearSumSize), Usage: keyspace.CountedAs(member.UsageRow),
	}, func(_ context.Context, v keyspace.View, program string) (years []string, _ error) {
		floor := events.Floor(v.Config, member.EventOf(program), civil.DayOf(v.Now))
		for year := civil.FirstYear; year <= floor.Time().Year(); year++ {
			years = append(years, strconv.Itoa(year))
		}
		return years, nil
	})
)

// pair reads the nth pair of bytes, which is 0 past the end.
func pair(b []byte, n int) int {
	if len(b) < n*2+2 {
		return 0
	}
	return int(binary.BigEndian.Uint16(b[n*2:]))
}

func pastAt(b []byte, n int) past {
	return past{civil.Day(pair(b, n*4)), pair(b, n*4+1), pair(b, n*4+2), pair(b, n*4+3)}
}

func (p past) putAt(b []byte, n int) {
	for i, value := range []int{int(p.last), p.run, p.longest, p.total} {
		binary.BigEndian.PutUint16(b[n*pastSize+i*2:], uint16(value))
	}
}

func (p past) plus(day civil.Day, m mbr) past {
	if day > m.coveredAfter(p.last)+1 {
		p.run = 0
	}
	return past{day, p.run + 1, max(p.longest, p.run+1), p.total + 1}
}

// addPasts completes histories with their pasts. Those are read after the bits, so a day that expires in
// between is in both, and never in neither.
func (s *setup) addPasts(ctx context.Context, sh *keyspace.Shard, histories []*history) error {
	var exists *redis.IntCmd
	if err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) { exists = p.Exists(ctx, pastKey.In(sh, s.Key)) }); err != nil || exists.Val() == 0 {
		return err
	}
	replies := make([]*redis.StringCmd, len(histories))
	err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for i, h := range histories {
			at := int64(max(h.offset, 0) * pastSize)
			replies[i] = p.GetRange(ctx, pastKey.In(sh, s.Key), at, at+pastSize-1)
		}
	})
	for i := 0; i < len(histories) && err == nil; i++ {
		if h := histories[i]; h.offset != directory.NoOffset {
			h.setPast(pastAt(conn.Bytes(replies[i]), 0))
		}
	}
	return err
}

// setPast puts the last expired run back among the days, as a kept day may continue it.
func (h *history) setPast(p past) {
	kept, _ := slices.BinarySearch(h.days, p.last+1)
	days := make([]civil.Day, 0, p.run+len(h.days))
	for day := h.startOf(p.last, p.run); day <= p.last; day++ {
		if h.bridgeOn(day) == "" {
			days = append(days, day)
		}
	}
	h.past, h.days = p, append(days, h.days[kept:]...)
}

// readYears returns a user's days in each year that has any, the expired ones included.
func (s *setup) readYears(ctx context.Context, sh *keyspace.Shard, h *history) ([]YearTotal, error) {
	totals := make([]int, civil.LastYear-civil.FirstYear+1)
	var sums []*redis.StringCmd
	err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for year := civil.FirstYear; h.past.last > 0 && year <= h.past.last.Time().Year(); year++ {
			at := int64(h.offset * yearSumSize)
			sums = append(sums, p.GetRange(ctx, pastYearKey.Named(sh, s.Key, strconv.Itoa(year)), at, at+yearSumSize-1))
		}
	})
	for i, sum := range sums {
		totals[i] = pair(conn.Bytes(sum), 0)
	}
	for _, day := range h.days[h.past.run:] {
		totals[day.Time().Year()-civil.FirstYear]++
	}
	years := []YearTotal{}
	for i, days := range totals {
		if days > 0 {
			years = append(years, YearTotal{civil.FirstYear + i, days})
		}
	}
	return years, err
}
