package checkin

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

var notesUsage = keyspace.CountedAs("Make-ups and notes")

// A day's sources and notes, by offset. They are listed by their days, and packing removes a day that has only erased users.
var notesKey = member.AddKind(&kinds, keyspace.Kind{
	Name: "notes", Type: keyspace.Hash, Backup: keyspace.Copied, Erase: keyspace.DeleteField.Twice(), Usage: notesUsage,
	IsCopiedAfter: isOfAnOldDay,
}, func(ctx context.Context, v keyspace.View, program string) (dates []string, err error) {
	days, err := series.Event(member.EventOf(program)).Days(ctx, v.Shard, civil.AllDays)
	for _, day := range days {
		dates = append(dates, day.String())
	}
	return dates, err
})

func (s *setup) notesOn(sh *keyspace.Shard, day civil.Day) string {
	return notesKey.Named(sh, s.Key, day.String())
}

type note struct {
	Source string `json:"source,omitempty"`
	Note   string `json:"note,omitempty"`
}

func (c Checkin) storedNote() string {
	if c.Source == "" && c.Note == "" {
		return ""
	}
	return codec.Encode(note{c.Source, c.Note})
}

func (s *setup) readNotes(ctx context.Context, sh *keyspace.Shard, m mbr, span civil.Run) (map[civil.Day]note, error) {
	texts := map[civil.Day]*redis.StringCmd{}
	err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for day := span.Start; day <= span.End; day++ {
			texts[day] = p.HGet(ctx, s.notesOn(sh, day), strconv.Itoa(m.offset))
		}
	})
	notes := map[civil.Day]note{}
	for day, text := range texts {
		if err == nil && text.Val() != "" {
			notes[day], err = codec.Decode[note](text.Val())
		}
	}
	return notes, err
}

// isOfAnOldDay reports whether a key of notes is of a day that has ended everywhere, so that only a make-up adds to it.
func isOfAnOldDay(key keyspace.Key, now time.Time) bool {
	date, _, _ := strings.Cut(key.Suffix, ":")
	return date < (civil.DayOf(now) - 2).String()
}
