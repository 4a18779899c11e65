package member

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Moment is an instant in the two forms in which deadlines are kept.
type Moment struct {
	Today   civil.Day // in the store's zone
	Quarter int
}

// MomentOf takes a time in the store's zone.
func MomentOf(now time.Time) Moment { return Moment{civil.DayOf(now), civil.QuarterOf(now)} }

// Standing is what decides a record's places on the boards.
type Standing struct {
	Last                    civil.Day
	Deadline                int32
	Run, Longest, MonthDays uint16
}

// Streak returns the run until its deadline, and then 0.
func (s Standing) Streak(now Moment) int {
	if s.Deadline == 0 && now.Today < s.Last+2 || now.Quarter < int(s.Deadline) {
		return int(s.Run)
	}
	return 0
}

// Streak returns the run until its deadline, and then 0.
func (r Record) Streak(now Moment) int { return r.Standing().Streak(now) }

// DeadlineIn returns when the run is lost without another check-in, in the store's zone.
func (s Standing) DeadlineIn(zone *time.Location) time.Time {
	if s.Deadline == 0 {
		return civil.Days{Zone: zone}.Begins(s.Last + 2)
	}
	return time.Unix(0, 0).Add(time.Duration(s.Deadline) * civil.Quarter).In(zone)
}

// DeadlineIn returns when the run is lost without another check-in, in the store's zone.
func (r Record) DeadlineIn(zone *time.Location) time.Time { return r.Standing().DeadlineIn(zone) }

// Standing returns what decides the record's places on the boards.
func (r Record) Standing() Standing {
	return Standing{r.Last, int32(r.Deadline), uint16(r.Run), uint16(r.Longest), uint16(r.MonthDays)}
}

// ParseStanding reads the start of a record, followed by its deadline.
func ParseStanding(b []byte) Standing {
	return standingWith(b, field{start: headSize, width: deadline.width})
}

func standingWith(b []byte, deadline field) Standing {
	return Standing{civil.Day(last.get(b)), int32(deadline.get(b)), uint16(run.get(b)), uint16(longest.get(b)), uint16(monthDays.get(b))}
}

// each visits the stored records of a program in a shard, in any order and perhaps twice.
func each(ctx context.Context, sh *keyspace.Shard, program string, visit func(offset int, stored []byte)) error {
	if program == DefaultProgram {
		return sh.DB.EachPiece(ctx, Records.In(sh, program), conn.BytesPerRead/RecordSize*RecordSize, func(start int, piece []byte) error {
			for i := range len(piece) / RecordSize {
				visit(start/RecordSize+i, piece[i*RecordSize:][:RecordSize])
			}
			return nil
		})
	}
	return sh.DB.EachField(ctx, Records.In(sh, program), func(pairs []string) error {
		for pair := range slices.Chunk(pairs, 2) {
			if offset, err := strconv.Atoi(pair[0]); err == nil {
				visit(offset, sized(pair[1]))
			}
		}
		return nil
	})
}

// Standings returns those of a program in a shard, by offset.
func Standings(ctx context.Context, sh *keyspace.Shard, program string) (all []Standing, err error) {
	err = each(ctx, sh, program, func(offset int, stored []byte) {
		all = append(all, make([]Standing, max(offset+1-len(all), 0))...)
		all[offset] = standingWith(stored, deadline)
	})
	return all, err
}

// AllRecords returns the records of those who have ever had a day or a freeze in a program, by offset.
func AllRecords(ctx context.Context, sh *keyspace.Shard, program string) (map[int]Record, error) {
	all := map[int]Record{}
	return all, each(ctx, sh, program, func(offset int, stored []byte) {
		if settled.get(stored)+freezes.get(stored) > 0 {
			all[offset] = ParseRecord(string(stored))
		}
	})
}

// RecordsWhere returns, by offset, the records of a program whose standing keep accepts.
func RecordsWhere(ctx context.Context, sh *keyspace.Shard, program string, keep func(Standing) bool) (map[int]Record, error) {
	found := map[int]Record{}
	return found, each(ctx, sh, program, func(offset int, stored []byte) {
		if keep(standingWith(stored, deadline)) {
			found[offset] = ParseRecord(string(stored))
		}
	})
}

// QueueRecord reads one record. It returns what parses the reply.
func QueueRecord(ctx context.Context, p redis.Pipeliner, sh *keyspace.Shard, program string, offset int) func() Record {
	var reply *redis.StringCmd
	if program == DefaultProgram {
		reply = p.GetRange(ctx, Records.In(sh, program), int64(offset*RecordSize), int64((offset+1)*RecordSize-1))
	} else {
		reply = p.HGet(ctx, Records.In(sh, program), strconv.Itoa(offset))
	}
	return func() Record { return ParseRecord(reply.Val()) }
}

// SumPoints adds up the points in the default program's records, and returns the bytes of each user's, up to the last who has any.
func SumPoints(ctx context.Context, sh *keyspace.Shard) (sum int, byOffset []byte, err error) {
	err = each(ctx, sh, DefaultProgram, func(offset int, stored []byte) {
		if n := points.get(stored); n != 0 {
			sum, byOffset = sum+n, append(append(byOffset, make([]byte, offset*points.width-len(byOffset))...), points.in(stored)...)
		}
	})
	return sum, byOffset, err
}
