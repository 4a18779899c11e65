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
	if err != nil {
		return users, err
	}
	if len(users) == 0 {
		return nil, fault.Input("key", "source_key_empty", "the key %q does not exist, or has no bit set", key)
	}
	return users, nil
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
	if err != nil {
		return err
	}
	return take(0, whole)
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
	if err != nil {
		return run.report, err
	}
	if run.report.Keys == 0 {
		return run.report, fault.Input("pattern", "pattern_matches_nothing",
			"no bitmap matches %q (%d other keys match %s)", m.Pattern, run.report.OtherKeys, pattern.Glob)
	}
	return run.report, nil
}

type migration struct {
	Migration
	im         *Import
	pattern    *keyPattern
	report     MigrationReport
	todayInUTC civil.Day
}

// headBytes is more than any month needs, so most keys take no second read.
const headBytes = 64

// readHeads reads the start of each key that holds a string. A server without TYPE has only bitmaps, and gives no heads.
func readHeads(ctx context.Context, db *conn.Client, names []string) (heads []*redis.StringCmd, onlyBitmaps bool, err error) {
	types := make([]*redis.StatusCmd, len(names))
	heads = make([]*redis.StringCmd, len(names))
	err = db.Pipe(ctx, func(p redis.Pipeliner) {
		for i, name := range names {
			types[i] = p.Type(ctx, name)
		}
	})
	if lacksCommand(err) {
		return heads, true, nil
	}
	if err != nil {
		return nil, false, err
	}
	err = db.Pipe(ctx, func(p redis.Pipeliner) {
		for i, name := range names {
			if types[i].Val() == "string" {
				heads[i] = p.GetRange(ctx, name, 0, headBytes-1)
			}
		}
	})
	return heads, false, err
}

func (m *migration) read(ctx context.Context, db *conn.Client, names []string) error {
	heads, onlyBitmaps, err := readHeads(ctx, db, names)
	if err != nil {
		return err
	}
	for i, name := range names {
		key, matches := m.pattern.Match(name)
		// bitmapist names the results of its BITOPs after the keys that went in.
		if !matches || heads[i] == nil && !onlyBitmaps || strings.HasPrefix(key.Event, "bitop_") {
			m.report.OtherKeys++
			continue
		}
		m.report.Keys++
		add := func(offset int) { m.add(name, key, offset) }
		if onlyBitmaps || len(heads[i].Val()) == headBytes {
			if err := eachOffset(ctx, db, name, add); err != nil {
				return err
			}
			continue
		}
		for offset := range bitset.FromBytes(conn.Bytes(heads[i])).All() {
			add(offset)
		}
	}
	return nil
}

func (m *migration) add(name string, key matchedKey, offset int) {
	if err := m.addToImport(key, offset); err != nil {
		m.report.BadBits++
		if len(m.report.Bad) < 20 {
			m.report.Bad = append(m.report.Bad, fmt.Sprintf("%q, offset %d: %v", name, offset, err))
		}
		return
	}
	m.report.Bits++
}

func (m *migration) addToImport(key matchedKey, offset int) error {
	event := events.Checkin
	switch {
	case !m.pattern.Monthly:
		key.User = strconv.Itoa(offset)
		event = events.Active
	case m.OffsetIsDay:
		key.Day = offset
	default:
		key.Day = offset + 1
	}
	t := time.Date(key.Year, time.Month(key.Month), key.Day, 0, 0, 0, 0, time.UTC)
	if t.Day() != key.Day || int(t.Month()) != key.Month {
		return fmt.Errorf("%04d-%02d has no day %d", key.Year, key.Month, key.Day)
	}
	day := civil.DayOf(t)
	if !m.pattern.Monthly && day == m.todayInUTC { // west of UTC that may be tomorrow, and what it holds happened today
		day = min(day, m.im.today)
	}
	return m.im.Add(key.User, cmp.Or(key.Event, m.Event, event), day)
}
