package bitstore

import "strconv"

// record sums up a user's check-ins in a fixed width, so that a check-in needs none of their history.
// lua/checkin.lua reads and writes the same layout, all big-endian:
//
//	0 last, 2 run, 4 longest, 6 total, 8 settled, 10 paid, 12 monthDays, 13 points, 18 granted,
//	21 at, 25 token, 33 revision, 35 spare
type record struct {
	last      Day // the latest day done
	run       int // the length of the run that ends on last
	longest   int
	total     int
	settled   Day // the latest day ever done, even if since revoked: it does not pay again
	paid      int // the length up to which the run around settled has had its milestones
	monthDays int // the days done in the month of last
	points    int
	granted   int    // what the latest live check-in paid, for the reply to a resent script
	at        int    // its Unix time
	token     string // and its token
	revision  int    // counts amendments, so that two of them never leave the record as it was
	spare     string
}

const (
	recordSize = 40
	maxPoints  = 1<<40 - 1
)

func parseRecord(text string) record {
	var b [recordSize]byte
	copy(b[:], text)
	number := func(from, to int) (n int) {
		for _, digit := range b[from:to] {
			n = n<<8 | int(digit)
		}
		return n
	}
	return record{
		last: Day(number(0, 2)), run: number(2, 4), longest: number(4, 6), total: number(6, 8),
		settled: Day(number(8, 10)), paid: number(10, 12), monthDays: number(12, 13),
		points: number(13, 18), granted: number(18, 21), at: number(21, 25),
		token: string(b[25 : 25+tokenLength]), revision: number(33, 35), spare: string(b[35:]),
	}
}

func (r record) bytes() []byte {
	b := make([]byte, 0, recordSize)
	number := func(n, width int) {
		for shift := (width - 1) * 8; shift >= 0; shift -= 8 {
			b = append(b, byte(n>>shift))
		}
	}
	for _, n := range []int{int(r.last), r.run, r.longest, r.total, int(r.settled), r.paid} {
		number(n, 2)
	}
	number(r.monthDays, 1)
	number(r.points, 5)
	number(r.granted, 3)
	number(r.at, 4)
	b = append(b, r.token...)
	number(r.revision, 2)
	return append(b, r.spare...)
}

// streak returns the run that ends today or yesterday, or else 0.
func (r record) streak(today Day) int {
	if r.last < today-1 {
		return 0
	}
	return r.run
}

// value returns what the record counts for on a board today.
func (r record) value(b Board, today Day) int {
	switch {
	case b == CurrentStreak:
		return r.streak(today)
	case b == LongestStreak:
		return r.longest
	case r.last.monthNumber() == today.monthNumber():
		return r.monthDays
	}
	return 0
}

// scores returns the record's scores in the order of allBoards, with "" where it is off a board.
func (r record) scores(today Day) [3]string {
	groups := [3]int{int(r.last), 0, r.last.monthNumber()}
	var scores [3]string
	for i, b := range allBoards {
		if value := r.value(b, today); value > 0 {
			scores[i] = strconv.Itoa(score(groups[i], value))
		}
	}
	return scores
}
