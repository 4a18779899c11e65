package bitstore

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

var foldScript = script("fold")

// past sums up a user's expired check-ins, so that a rebuild from the bits that remain is still exact.
// It is packed by offset as four big-endian pairs of bytes, and each year's sum as one more pair.
type past struct {
	last                Day
	run, longest, total int
}

const pastSize, yearSumSize = 8, 2

// pair reads the nth pair of bytes, which is 0 past the end.
func pair(b []byte, n int) int {
	if len(b) < n*2+2 {
		return 0
	}
	return int(binary.BigEndian.Uint16(b[n*2:]))
}

func pastAt(b []byte, n int) past {
	return past{Day(pair(b, n*4)), pair(b, n*4+1), pair(b, n*4+2), pair(b, n*4+3)}
}

func (p past) putAt(b []byte, n int) {
	for i, value := range []int{int(p.last), p.run, p.longest, p.total} {
		binary.BigEndian.PutUint16(b[n*pastSize+i*2:], uint16(value))
	}
}

func (p past) plus(day Day) past {
	if day != p.last+1 {
		p.run = 0
	}
	return past{day, p.run + 1, max(p.longest, p.run+1), p.total + 1}
}

// fold adds some days, in order, to their users' pasts. A day that a past holds already is passed over,
// so it can be cut short and repeated.
func (sh *shard) fold(ctx context.Context, tallies []tally) error {
	for len(tallies) > 0 {
		year, n := tallies[0].day.Time().Year(), 0
		for n < len(tallies) && tallies[n].day.Time().Year() == year {
			n++
		}
		f := folding{sh: sh, year: year}
		err := sh.eachBitmap(ctx, checkinSeries, tallies[:n], func(t tally, users bitset.Set) {
			f.days, f.users, f.offsets = append(f.days, t.day), append(f.users, users), max(f.offsets, len(users)*64)
		})
		for start := 0; start < f.offsets && err == nil; {
			var written bool
			if written, err = f.stretch(ctx, start); written {
				start += offsetsAFold
			}
		}
		if tallies = tallies[n:]; err != nil {
			return err
		}
	}
	return nil
}

const offsetsAFold = 8192

// folding is some days of one year.
type folding struct {
	sh      *shard
	year    int
	days    []Day
	users   []bitset.Set
	offsets int
}

func (f folding) stretch(ctx context.Context, start int) (written bool, err error) {
	keys, n := []string{f.sh.keys.past(), f.sh.keys.pastYear(f.year)}, min(offsetsAFold, f.offsets-start)
	var oldPasts, oldSums *redis.StringCmd
	err = f.sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		oldPasts = p.GetRange(ctx, keys[0], int64(start*pastSize), int64((start+n)*pastSize-1))
		oldSums = p.GetRange(ctx, keys[1], int64(start*yearSumSize), int64((start+n)*yearSumSize-1))
	})
	if err != nil {
		return false, err
	}
	pasts, sums := make([]byte, n*pastSize), make([]byte, n*yearSumSize)
	for i := range n {
		p, sum := pastAt(bytesOf(oldPasts), i), pair(bytesOf(oldSums), i)
		for d, day := range f.days {
			if day > p.last && f.users[d].Has(start+i) {
				p, sum = p.plus(day), sum+1
			}
		}
		p.putAt(pasts, i)
		binary.BigEndian.PutUint16(sums[i*yearSumSize:], uint16(sum))
	}
	return f.sh.s.db.Run(ctx, foldScript, keys, start*pastSize, oldPasts.Val(), pasts, start*yearSumSize, oldSums.Val(), sums).Bool()
}

// addPasts completes histories with their pasts. Those are read after the bits, so a day that expires in
// between is in both, and never in neither.
func (sh *shard) addPasts(ctx context.Context, histories []*history) error {
	var exists *redis.IntCmd
	if err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) { exists = p.Exists(ctx, sh.keys.past()) }); err != nil || exists.Val() == 0 {
		return err
	}
	replies := make([]*redis.StringCmd, len(histories))
	err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for i, h := range histories {
			at := int64(max(h.offset, 0) * pastSize)
			replies[i] = p.GetRange(ctx, sh.keys.past(), at, at+pastSize-1)
		}
	})
	for i := 0; i < len(histories) && err == nil; i++ {
		if h := histories[i]; h.offset != noOffset {
			h.setPast(pastAt(bytesOf(replies[i]), 0))
		}
	}
	return err
}

// setPast puts the last expired run back among the days, as a kept day may continue it.
func (h *history) setPast(p past) {
	kept, _ := slices.BinarySearch(h.days, p.last+1)
	days := make([]Day, 0, p.run+len(h.days))
	for day := p.last - Day(p.run) + 1; day <= p.last; day++ {
		days = append(days, day)
	}
	h.past, h.days = p, append(days, h.days[kept:]...)
}

// years returns a user's days in each year that has any, the expired ones included.
func (sh *shard) years(ctx context.Context, h *history) ([]YearTotal, error) {
	totals := make([]int, lastYear-firstYear+1)
	var sums []*redis.StringCmd
	err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for year := firstYear; h.past.last > 0 && year <= h.past.last.Time().Year(); year++ {
			at := int64(h.offset * yearSumSize)
			sums = append(sums, p.GetRange(ctx, sh.keys.pastYear(year), at, at+yearSumSize-1))
		}
	})
	for i, sum := range sums {
		totals[i] = pair(bytesOf(sum), 0)
	}
	for _, day := range h.days[h.past.run:] {
		totals[day.Time().Year()-firstYear]++
	}
	years := []YearTotal{}
	for i, days := range totals {
		if days > 0 {
			years = append(years, YearTotal{firstYear + i, days})
		}
	}
	return years, err
}

// erasePast blanks what is kept of an offset's expired days.
func (sh *shard) erasePast(ctx context.Context, offset int) error {
	h := &history{member: member{offset: offset}}
	if err := sh.addPasts(ctx, []*history{h}); err != nil || h.past.last == 0 {
		return err
	}
	years, err := sh.years(ctx, h)
	if err != nil {
		return err
	}
	return sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for _, y := range years {
			p.SetRange(ctx, sh.keys.pastYear(y.Year), int64(offset*yearSumSize), string(make([]byte, yearSumSize)))
		}
		p.SetRange(ctx, sh.keys.past(), int64(offset*pastSize), string(make([]byte, pastSize)))
	})
}
