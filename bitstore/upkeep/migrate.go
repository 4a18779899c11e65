package upkeep

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
)

// Source is another Redis that holds hand-made bitmaps. It is only ever read.
type Source struct {
	URL     string
	RootCAs *x509.CertPool
}

// Migration says which keys of a [Source] hold history.
type Migration struct {
	// Pattern names month keys whose offsets are days, such as sign:{user}:{yyyyMM}, or day keys whose offsets
	// are user IDs, such as dau:{yyyyMMdd} or trackist_{event}_{yyyy-M-d}.
	Pattern string
	// Event is for a pattern without {event}. By default month keys are check-ins, and day keys active users.
	Event string
	// OffsetIsDay says that the first of the month is offset 1, not 0.
	OffsetIsDay bool
}

// MigrationReport says what a migration found.
type MigrationReport struct {
	Keys      int      // those that were read
	OtherKeys int      // those that look alike, but do not match or hold no string
	Bits      int      // those that were added to the import
	BadBits   int      // those on days that do not exist or lie in the future, or of IDs that are not valid
	Bad       []string // the first of them
}

func (s Source) with(ctx context.Context, use func(*conn.Client) error) error {
	db, err := conn.Dial(conn.Options{URL: s.URL, RootCAs: s.RootCAs, Timeout: 30 * time.Second})
	if err != nil {
		return fault.Input("from", "source_url_unusable", "the URL of the Redis to read cannot be used: %v", err)
	}
	defer db.Close()
	if err := db.CheckTopology(ctx); err != nil {
		return fault.OnField("from", err)
	}
	return use(db)
}

// Users returns the offsets that are set in one bitmap, as user IDs.
func (s Source) Users(ctx context.Context, key string) (users []string, err error) {
	err = s.with(ctx, func(db *conn.Client) error {
		return eachOffset(ctx, db, key, func(offset int) { users = append(users, strconv.Itoa(offset)) })
	})
	if err == nil && len(users) == 0 {
		err = fault.Input("key", "source_key_empty", "the key %q does not exist, or has no bit set", key)
	}
	return users, err
}

// eachOffset reads a bitmap in pieces, as one whose offsets are user IDs can be hundreds of megabytes.
func eachOffset(ctx context.Context, db *conn.Client, key string, visit func(offset int)) error {
	take := func(start int, piece []byte) error {
		for offset := range bitset.FromBytes(piece).All() {
			visit(start*8 + offset)
		}
		return nil
	}
	err := db.EachPiece(ctx, key, conn.BytesPerRead, take)
	if !lacksCommand(err) {
		return err
	}
	whole, err := db.Get(ctx, key)
	return cmp.Or(err, take(0, whole))
}

// lacksCommand recognises bitmapist-server, which has only bitmaps, and neither TYPE nor GETRANGE.
func lacksCommand(err error) bool {
	return err != nil && strings.Contains(err.Error(), "unknown command")
}

// Migrate adds the history in a source's bitmaps to the import.
func (im *Import) Migrate(ctx context.Context, source Source, m Migration) (MigrationReport, error) {
	pattern, err := parseKeyPattern(m.Pattern)
	if err != nil {
		return MigrationReport{}, fault.Input("pattern", "pattern_unusable", "the pattern %q cannot be used: %v", m.Pattern, err)
	}
	run := migration{Migration: m, im: im, pattern: pattern, todayInUTC: civil.DayOf(im.m.catalog.Clock.Now().UTC())}
	err = source.with(ctx, func(db *conn.Client) error {
		return db.Scan(ctx, pattern.Glob, func(names []string) error { return run.read(ctx, db, names) })
	})
	if err == nil && run.report.Keys == 0 {
		err = fault.Input("pattern", "pattern_matches_nothing", "no bitmap matches %q (%d other keys match %s)", m.Pattern, run.report.OtherKeys, pattern.Glob)
	}
	return run.report, err
}

type migration struct {
	Migration
	im         *Import
	pattern    *keyPattern
	report     MigrationReport
	todayInUTC civil.Day
}

func (m *migration) read(ctx context.Context, db *conn.Client, names []string) error {
	const headBytes = 64 // more than any month needs, so most keys take no second read
	kinds, heads := make([]*redis.StatusCmd, len(names)), make([]*redis.StringCmd, len(names))
	err := db.Pipe(ctx, func(p redis.Pipeliner) {
		for i, name := range names {
			kinds[i] = p.Type(ctx, name)
		}
	})
	onlyBitmaps := lacksCommand(err)
	if onlyBitmaps {
		err = nil
	} else if err == nil {
		err = db.Pipe(ctx, func(p redis.Pipeliner) {
			for i, name := range names {
				if kinds[i].Val() == "string" {
					heads[i] = p.GetRange(ctx, name, 0, headBytes-1)
				}
			}
		})
	}
	for i := 0; i < len(names) && err == nil; i++ {
		key, matches := m.pattern.Match(names[i])
		// bitmapist names the results of its BITOPs after the keys that went in.
		if !matches || heads[i] == nil && !onlyBitmaps || strings.HasPrefix(key.Event, "bitop_") {
			m.report.OtherKeys++
			continue
		}
		m.report.Keys++
		add := func(offset int) { m.add(names[i], key, offset) }
		if onlyBitmaps || len(heads[i].Val()) == headBytes {
			err = eachOffset(ctx, db, names[i], add)
		} else {
			for offset := range bitset.FromBytes(conn.Bytes(heads[i])).All() {
				add(offset)
			}
		}
	}
	return err
}

func (m *migration) add(name string, key matchedKey, offset int) {
	event := events.Checkin
	switch {
	case !m.pattern.Monthly:
		key.User, event = strconv.Itoa(offset), events.Active
	case m.OffsetIsDay:
		key.Day = offset
	default:
		key.Day = offset + 1
	}
	var err error
	if t := time.Date(key.Year, time.Month(key.Month), key.Day, 0, 0, 0, 0, time.UTC); t.Day() != key.Day || int(t.Month()) != key.Month {
		err = fmt.Errorf("%04d-%02d has no day %d", key.Year, key.Month, key.Day)
	} else {
		day := civil.DayOf(t)
		if !m.pattern.Monthly && day == m.todayInUTC { // west of UTC that may be tomorrow, and what it holds happened today
			day = min(day, m.im.today)
		}
		err = m.im.Add(key.User, cmp.Or(key.Event, m.Event, event), day)
	}
	if err == nil {
		m.report.Bits++
	} else if m.report.BadBits++; len(m.report.Bad) < 20 {
		m.report.Bad = append(m.report.Bad, fmt.Sprintf("%q, offset %d: %v", name, offset, err))
	}
}
