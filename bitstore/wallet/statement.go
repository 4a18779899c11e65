package wallet

import (
	"context"
	"math"

	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/paging"
)

// Entry is a line of a user's statement.
type Entry = ledger.StatementEntry

// Kind says why points moved.
type Kind = ledger.Kind

// The kinds of entry.
const (
	Opening    = ledger.OpeningBalance // what the user held before the store had statements
	Earned     = ledger.Earned         // all that one program has paid
	Gift       = ledger.Gift
	Imported   = ledger.Imported   // a balance from another system
	Adjustment = ledger.Adjustment // staff added points
	Deduction  = ledger.Deduction  // staff took points away
	Spend      = ledger.Spend
	Refund     = ledger.Refund
	Makeup     = ledger.Makeup // the cost of one
	Freeze     = ledger.Freeze // the cost of one
)

// Statement is a page of the entries that add up to a user's balance.
type Statement struct {
	Balance int     `json:"balance"`
	Total   int     `json:"total" doc:"The number of entries on all pages."`
	Entries []Entry `json:"entries" doc:"Each program's earnings, then the other entries from the newest, then the opening balance."`
}

var statementScript = scripts.Script("statement")

// Statement returns a page of a user's statement. One who has never been seen has an empty one.
func (p *Points) Statement(ctx context.Context, user string, page paging.Page) (Statement, error) {
	if err := valid.User(user); err != nil {
		return Statement{}, err
	}
	page, err := valid.Page(page)
	if err != nil {
		return Statement{}, err
	}
	cfg, err := p.catalog.Recent(ctx)
	if err != nil {
		return Statement{}, err
	}
	sh, programKeys := p.space.ShardOf(user), member.ProgramSection.Names(cfg)
	keys := append(ledger.BookKeys(sh), ledger.Opening.In(sh), directory.IDs(sh, user))
	for _, key := range programKeys {
		keys = append(keys, member.Records.In(sh, key))
	}
	reply, err := sh.DB.Run(ctx, statementScript, keys, user).Int64Slice()
	if err != nil || len(reply) == 0 {
		return Statement{Entries: []Entry{}}, err
	}
	offset := int(reply[0])
	balance := int(reply[1])
	count := int(reply[2])
	inLedger := int(reply[3])
	opening := int(reply[4])
	first, last := earnings(programKeys, reply[5:], balance-inLedger-opening), []Entry{}
	if opening != 0 {
		last = append(last, Entry{Kind: Opening, Points: opening})
	}
	within := func(skipped, length int) (from, to int) {
		return min(max(page.Offset-skipped, 0), length), min(max(min(page.Offset, math.MaxInt32)+page.Limit-skipped, 0), length)
	}
	from, to := within(0, len(first))
	s := Statement{Balance: balance, Total: len(first) + count + len(last), Entries: append([]Entry{}, first[from:to]...)}
	from, to = within(len(first), count)
	ledger, err := ledger.Entries(ctx, sh, offset, count+1-to, count+1-from)
	from, to = within(len(first)+count, len(last))
	s.Entries = append(append(s.Entries, ledger...), last[from:to]...)
	return s, err
}

// earnings has an entry for each program that has paid. Deleting a program deletes its sums, so those are the rest of all.
func earnings(programKeys []string, sums []int64, all int) (entries []Entry) {
	for i, key := range programKeys {
		if sums[i] != 0 {
			entries = append(entries, Entry{Kind: Earned, Points: int(sums[i]), Program: key})
			all -= int(sums[i])
		}
	}
	if all != 0 {
		entries = append(entries, Entry{Kind: Earned, Points: all})
	}
	return entries
}
