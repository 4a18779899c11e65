package bench

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/internal/importer"
)

// importing reads one CSV file both ways: a row for each of the lab's users, over a hundredth as many users.
func (l *lab) importing(ctx context.Context) error {
	file, today := bytes.NewBufferString("user,date\n"), civil.DayOf(l.now())
	for day := range 200 {
		date := (today - civil.Day(199-day)).String()
		for user := range l.users / 100 {
			if chance(user, day) < 500 {
				fmt.Fprintf(file, "%d,%s\n", user, date)
			}
		}
	}
	rows := bytes.Count(file.Bytes(), []byte("\n")) - 1
	var ours, theirs int
	times, err := race(3,
		func(round int) error {
			return with(ctx, l.options(fmt.Sprint("import", round)), func(store *bitstore.Store) error {
				source := importer.File{Content: bytes.NewReader(file.Bytes()), Size: int64(file.Len())}
				result, err := importer.Read(ctx, store, source, importer.Options{})
				if err != nil {
					return err
				}
				summary, err := result.Commit(ctx, nil)
				ours = summary.New
				return err
			})
		},
		func(round int) error {
			return l.usualImport(ctx, bytes.NewReader(file.Bytes()), fmt.Sprint("dau", round, ":"))
		})
	if err != nil {
		return err
	}
	for day := range 200 {
		theirs += int(l.redis.BitCount(ctx, "dau0:"+(today-civil.Day(day)).String(), nil).Val())
	}
	if err := agree("the number of bits", ours, theirs); err != nil {
		return err
	}
	work := fmt.Sprintf("Importing %d rows", rows)
	l.row(work, perSecond(rows, times[0]), perSecond(rows, times[1]), ratio(times[1], times[0]), "≥ 1×")
	return nil
}

func (l *lab) usualImport(ctx context.Context, file io.Reader, prefix string) error {
	reader, p := csv.NewReader(file), l.redis.Pipeline()
	reader.ReuseRecord = true
	if _, err := reader.Read(); err != nil { // the header
		return err
	}
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		user, _ := strconv.ParseInt(row[0], 10, 64)
		p.SetBit(ctx, prefix+row[1], user, 1)
		if p.Len() == 5000 {
			if _, err := p.Exec(ctx); err != nil {
				return err
			}
		}
	}
	_, err := p.Exec(ctx)
	return err
}
