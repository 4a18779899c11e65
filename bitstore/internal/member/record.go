package member

import (
	"math"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Record is one user's summary.
type Record struct {
	Last      civil.Day // the latest day done
	Run       int       // the length of the run that ends on Last
	Longest   int
	Total     int
	Settled   civil.Day // the latest day ever done, even if since revoked: it does not pay again
	Paid      int       // the length up to which the run around Settled has had its milestones
	MonthDays int       // the days done in the month of Last
	Points    int
	Granted   int    // what the latest live check-in paid, for the reply to a resent script
	Gained    int    // the freezes that it earned; in a record of format 1 this byte is the end of the token
	At        int    // its Unix time
	Token     string // and the start of its token: see HasToken
	Revision  int    // counts amendments, so that two of them never leave the record as it was
	// Deadline is the quarter of an hour at which the run is lost. With 0, that is when the day after the next begins in the store's zone.
	Deadline int
	Freezes  int // held; some may have been used since by days that were missed
	Covers   int // how many days after Last are frozen, or will be if they are missed
}

// The layout of a record, in order, for both Go and Lua. It is a stored format.
var (
	fields layout

	last      = fields.number("last", 2)
	run       = fields.number("run", 2)
	longest   = fields.number("longest", 2)
	total     = fields.number("total", 2)
	settled   = fields.number("settled", 2)
	paid      = fields.number("paid", 2)
	monthDays = fields.number("month_days", 1)
	points    = fields.number("points", 5)
	granted   = fields.number("granted", 3)
	at        = fields.number("at", 4)
	token     = fields.text("token", codec.TokenLength-1) // 42 random bits, which are compared with one other token
	gained    = fields.number("gained", 1)
	revision  = fields.number("revision", 2)
	deadline  = fields.number("deadline", 3)
	freezes   = fields.number("freezes", 1)
	covers    = fields.number("covers", 1)

	// The fields at the start, and the deadline, decide a record's places on the boards.
	headSize = monthDays.start + monthDays.width
	// StandingSize is the bytes of those fields.
	StandingSize = headSize + deadline.width

	// Lua has four libraries. "records" has read_record, and "record_points" has points_in. "unpack_record" reads the local record into locals
	// such as record_last, and "pack_record" puts those back into record.
	Lua = conn.Generated(map[string]string{
		"records": fields.luaReader(headSize, deadline), "unpack_record": fields.luaUnpack(), "pack_record": fields.luaPack(),
		"record_points": points.luaGetter(),
	})
)

// The bytes of a record, and the most that its fields hold.
const (
	RecordSize = 40
	MaxStreak  = valid.MaxStreak
	MaxCovers  = math.MaxUint8
	MaxPoints  = 1<<40 - 1
)

// Kinds has the key of records.
var Kinds keyspace.Kinds

// UsageRow is the row of the Storage page for records and what adds to them.
const UsageRow = "Streak records"

// Records has the records of a shard, by offset. The default program has a string, as most users take part in it.
// Any other has a hash, so that it costs nothing for the users who do not.
var Records = addUnlikeKind(&Kinds, keyspace.Kind{
	Name: "records", Type: keyspace.String, Backup: keyspace.Copied, Usage: keyspace.CountedAs(UsageRow),
	// An erased record is not left blank, so that an amendment which read it before cannot commit.
	// Its points stay until the books write them off.
	Erase: keyspace.OverwriteAround(points.start, points.width, func() []byte { return Record{Token: codec.NewToken()}.Bytes() }).AtOnce(),
}, keyspace.Kind{
	Type: keyspace.Hash, Binary: true, Backup: keyspace.Copied, Erase: keyspace.DeleteField.Twice(), Usage: keyspace.CountedAs(UsageRow),
}, nil)

// sized returns the bytes of a record. Missing ones are zeros.
func sized(text string) []byte {
	b := make([]byte, RecordSize)
	copy(b, text)
	return b
}

// ParseRecord reads a record of any length.
func ParseRecord(text string) Record {
	b := sized(text)
	return Record{
		Last: civil.Day(last.get(b)), Run: run.get(b), Longest: longest.get(b), Total: total.get(b),
		Settled: civil.Day(settled.get(b)), Paid: paid.get(b), MonthDays: monthDays.get(b),
		Points: points.get(b), Granted: granted.get(b), Gained: gained.get(b), At: at.get(b),
		Token: string(token.in(b)), Revision: revision.get(b), Deadline: deadline.get(b), Freezes: freezes.get(b), Covers: covers.get(b),
	}
}

// HasToken reports whether the write with this token was the latest live check-in.
func (r Record) HasToken(whole string) bool { return r.Token == whole[:token.width] }

// Bytes returns the record as it is stored.
func (r Record) Bytes() []byte {
	b := make([]byte, RecordSize)
	last.put(b, int(r.Last))
	run.put(b, r.Run)
	longest.put(b, r.Longest)
	total.put(b, r.Total)
	settled.put(b, int(r.Settled))
	paid.put(b, r.Paid)
	monthDays.put(b, r.MonthDays)
	points.put(b, r.Points)
	granted.put(b, r.Granted)
	gained.put(b, r.Gained)
	at.put(b, r.At)
	copy(token.in(b), r.Token)
	revision.put(b, r.Revision)
	deadline.put(b, r.Deadline)
	freezes.put(b, r.Freezes)
	covers.put(b, r.Covers)
	return b
}
