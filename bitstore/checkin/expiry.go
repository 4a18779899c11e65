package checkin

import (
	"context"
	"encoding/binary"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

var addToPastScript = scripts.Script("add_to_past")

const offsetsPerScript = 8192

// beforeExpiry adds days to their users' pasts, and deletes their notes. It skips days that were added before,
// so it can be cut short and repeated.
func (p *program) beforeExpiry(ctx context.Context, sh *keyspace.Shard, days []civil.Day) error {
	bridged, err := p.changesWith(ctx, sh, Frozen, Skipped)
	if err != nil {
		return err
	}
	var years []*expiringYear
	err = p.rules.Days.EachDay(ctx, sh, p.series, civil.Span(days[0], days[len(days)-1]), func(day civil.Day, users bitset.Set) {
		if year := day.Time().Year(); len(years) == 0 || years[len(years)-1].year != year {
			years = append(years, &expiringYear{program: p.Key, year: year, changes: bridged})
		}
		y := years[len(years)-1]
		y.days, y.users, y.offsets = append(y.days, day), append(y.users, users), max(y.offsets, len(users)*64)
	})
	for _, y := range years {
		for start := 0; start < y.offsets && err == nil; {
			var written bool
			if written, err = y.addToPasts(ctx, sh, start); written {
				start += offsetsPerScript
			}
		}
	}
	if err != nil {
		return err
	}
	return sh.DB.Pipe(ctx, func(pipe redis.Pipeliner) {
		for _, day := range days {
			pipe.Unlink(ctx, p.notesOn(sh, day))
		}
	})
}

// expiringYear is some days of one year, with their users.
type expiringYear struct {
	program string
	changes map[int][]storedChange // of those who have a bridge
	year    int
	days    []civil.Day
	users   []bitset.Set
	offsets int
}

// addToPasts makes one attempt for some offsets from start. It writes nothing if they have changed meanwhile.
func (y *expiringYear) addToPasts(ctx context.Context, sh *keyspace.Shard, start int) (written bool, err error) {
	keys, n := []string{pastKey.In(sh, y.program), pastYearKey.Named(sh, y.program, strconv.Itoa(y.year)), directory.Retired.In(sh)}, min(offsetsPerScript, y.offsets-start)
	var oldPasts, oldSums, retired *redis.StringCmd
	err = sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		oldPasts = p.GetRange(ctx, keys[0], int64(start*pastSize), int64((start+n)*pastSize-1))
		oldSums = p.GetRange(ctx, keys[1], int64(start*yearSumSize), int64((start+n)*yearSumSize-1))
		retired = p.GetRange(ctx, keys[2], int64(start/8), int64((start+n)/8-1))
	})
	if err != nil {
		return false, err
	}
	pasts, sums, erased := make([]byte, n*pastSize), make([]byte, n*yearSumSize), bitset.FromBytes(conn.Bytes(retired))
	for i := range n {
		if erased.Has(i) {
			continue
		}
		p, sum := pastAt(conn.Bytes(oldPasts), i), pair(conn.Bytes(oldSums), i)
		for d, day := range y.days {
			if day > p.last && y.users[d].Has(start+i) {
				p, sum = p.plus(day, mbr{changes: y.changes[start+i]}), sum+1
			}
		}
		p.putAt(pasts, i)
		binary.BigEndian.PutUint16(sums[i*yearSumSize:], uint16(sum))
	}
	return sh.DB.Run(ctx, addToPastScript, keys, start, n, oldPasts.Val(), oldSums.Val(), retired.Val(), pasts, sums).Bool()
}
