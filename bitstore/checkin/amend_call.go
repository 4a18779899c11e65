package checkin

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

// commit runs the script for some users, with their part of its ARGV.
func (p *program) commit(ctx context.Context, sh *keyspace.Shard, a amendment, users []*history, args []any) (reply []int64, err error) {
	var removal series.Change
	if h := users[0]; a.action == clearDay {
		var nextFirst civil.Day
		if len(h.days) > 0 {
			nextFirst = h.days[0]
		}
		if removal, err = p.series.Removal(ctx, sh, a.day, h.offset, nextFirst); err != nil {
			return nil, err
		}
	}
	activeDay := civil.DayOf(a.at)
	keys := slices.Concat([]string{member.Records.In(sh, p.Key), ranking.Log.In(sh, p.Key)}, p.keysOn(sh, a.day, activeDay).shared, []string{
		changesKey.In(sh, p.Key), p.notesOn(sh, a.day), audit.PendingKey.In(sh),
	}, ledger.Rewards.Keys(sh), []string{directory.Retired.In(sh)}, ledger.BookKeys(sh), removal.Keys)
	earnedLine := strconv.Itoa(int(activeDay)) + ledger.EarnedIn(p.Key)
	args = slices.Concat([]any{int(a.day), string(a.action), codec.NewToken(), a.at.Unix(), a.note, p.scriptKey(), int(activeDay), earnedLine, len(users)}, args, removal.Args)
	return sh.DB.Run(ctx, amendScript, keys, args...).Int64Slice()
}

// arguments returns one user's part of the script's ARGV.
func (p *program) arguments(a amendment, h *history, o outcome, stored member.Record, hasNewChanges bool) []any {
	changes, entry, r := "", "", o.reward
	if hasNewChanges {
		changes = codec.Encode(h.changes)
	}
	if a.auditEntry != nil {
		entry = a.auditEntry(o)
	}
	return slices.Concat(
		[]any{h.id, h.offset, stored.Bytes(), o.after.Bytes(), changes, entry, o.after.Points - stored.Points}, p.ledgerArguments(o.verdict),
		[]any{p.announced(r), r.Points, r.Bonus, o.after.Streak(p.moment()), r.prize(), r.Freezes})
}

func (p *program) ledgerArguments(v verdict) []any {
	if v.spent == 0 {
		return []any{"", 0, ""}
	}
	c := v.change
	e := ledger.StatementEntry{Points: -v.spent, At: c.At, ID: c.Order, Reason: c.Reason, Actor: c.Actor, Date: c.Date}
	switch {
	case c.Kind == MadeUp:
		e.Kind, e.Program = ledger.Makeup, p.Key
	case c.Kind == Bought:
		e.Kind, e.Program = ledger.Freeze, p.Key
	case v.spent > 0:
		e.Kind = ledger.Deduction
	default:
		e.Kind = ledger.Adjustment
	}
	return e.Arguments()
}

// announced lists the messages for a reward, as the library "outbox" takes them.
func (p *program) announced(r reward) string {
	var what []string
	if p.sendsGrants && r.Points+r.Freezes+len(r.Prizes) > 0 {
		what = append(what, "grant")
	}
	if p.sendsMilestones {
		what = append(what, slices.Compact(slices.Sorted(slices.Values(r.Milestones)))...)
	}
	return strings.Join(what, " ")
}
