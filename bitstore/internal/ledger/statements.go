package ledger

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

var explainScript = Lua.Script("explain")

// accounts is what is left of each balance of a shard after all that its statement explains.
type accounts struct {
	unexplained map[int]int // by offset
	entries     map[int]int // how many each ledger has
	// withoutRecords is what programs have paid, and no record holds any more. Deleting a program leaves such points with its users.
	withoutRecords int
	// corrected is what repairs have booked in the totals, and in no statement.
	corrected int
}

// CheckStatements finds the balances that the users' ledgers and earnings do not explain.
// A repair adds a correction to the statement, and changes no balance.
func CheckStatements(ctx context.Context, v keyspace.View, found keyspace.Checker) error {
	a, err := readAccounts(ctx, v)
	if err != nil {
		return err
	}
	surplus := 0
	for _, points := range a.unexplained {
		surplus += max(points, 0)
	}
	// Nothing tells whose the points of a deleted program are, so a surplus beside them is nobody's in particular.
	isShared := a.withoutRecords > 0
	if excess := surplus - a.withoutRecords - max(a.corrected, 0); isShared && excess > 0 {
		found.Note("the balances have %d points more than their statements explain", excess)
	}
	for _, offset := range slices.Sorted(maps.Keys(a.unexplained)) {
		points := a.unexplained[offset]
		if points == 0 || points > 0 && isShared {
			continue
		}
		found.Note("the balance of the user at offset %d differs from their statement by %+d points", offset, points)
		if !found.Repair {
			continue
		}
		entry := StatementEntry{Kind: Correction, Points: points, At: v.Now.Truncate(time.Second)}
		keys := []string{EntriesKey.In(v.Shard)}
		if err := v.DB.Run(ctx, explainScript, keys, offset, a.entries[offset], points, codec.Encode(entry)).Err(); err != nil {
			return err
		}
	}
	return nil
}

func readAccounts(ctx context.Context, v keyspace.View) (accounts, error) {
	ledger, err := StartCopy(ctx, v.Shard)
	if err != nil {
		return accounts{}, err
	}
	var balances, totals *redis.MapStringStringCmd
	var erased *redis.StringCmd
	records := map[string]*redis.MapStringStringCmd{}
	err = v.DB.AtOneMoment(ctx, func(p redis.Pipeliner) {
		balances = p.HGetAll(ctx, member.Balances.In(v.Shard))
		totals = p.HGetAll(ctx, TotalsKey.In(v.Shard))
		erased = p.HGet(ctx, writeOffsKey.In(v.Shard), "earnings")
		ledger.CatchUp(ctx, p)
		for _, key := range member.ProgramSection.Names(v.Config) {
			if key != streak.DefaultProgram { // its earnings are in its records, and not in the balances
				records[key] = p.HGetAll(ctx, member.Records.In(v.Shard, key))
			}
		}
	})
	if err != nil {
		return accounts{}, err
	}
	if !ledger.HasCaughtUp() {
		return readAccounts(ctx, v)
	}
	sums, err := parseTotals(totals.Val())
	if err != nil {
		return accounts{}, err
	}
	a := accounts{unexplained: map[int]int{}, entries: map[int]int{}, withoutRecords: -number(erased.Val())}
	for line, points := range sums {
		if line.Kind == Earned && line.Program != streak.DefaultProgram {
			a.withoutRecords += points
		}
		if line.Kind == Correction {
			a.corrected += points
		}
	}
	for offset, points := range balances.Val() {
		a.unexplained[number(offset)] += number(points)
	}
	for _, program := range records {
		for offset, text := range program.Val() {
			earned := member.ParseRecord(text).Points
			a.unexplained[number(offset)] -= earned
			a.withoutRecords -= earned
		}
	}
	err = a.takeLedger(ledger.Members())
	return a, err
}

func (a *accounts) takeLedger(members []string) error {
	for _, member := range members {
		head, text, _ := strings.Cut(member, "\t")
		offset, _, isEntry := strings.Cut(head, ":")
		if !isEntry || len(offset) != offsetDigits { // the ID of an order may have a colon too
			continue
		}
		entry, err := codec.Decode[StatementEntry](text)
		if err != nil {
			return err
		}
		a.unexplained[number(offset)] -= entry.Points
		a.entries[number(offset)]++
		if entry.Kind == Correction {
			a.corrected -= entry.Points
		}
	}
	return nil
}

const offsetDigits = 10

// number reads what a script has written.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
