package checkin

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
)

const rulesInLua = `local PROGRAM, IS_PLAIN, HAS_AUDIENCE, MAX_FREEZES, DAILY_POINTS, CYCLE = %q, %t, %t, %d, %d, %s
local EARNED_LINE, SENDS_GRANTS, SENDS_MILESTONES, LONG_LOG = %q, %t, %t, %d
local function milestones_if_reached(run, total) if %s then return %s end end
`

// scriptFor returns the check-in script with a program's rules in it, as every argument costs a check-in time.
// Redis keeps one script for each set of rules that has been used since it started.
func scriptFor(s *setup, isPlain bool) *conn.Script {
	var cycle, milestones []string
	for _, points := range s.Cycle {
		cycle = append(cycle, strconv.Itoa(points))
	}
	isReached := "false" // most days reach none, and then build no table
	for _, m := range s.Milestones {
		count := "run"
		if m.Total {
			count = "total"
		}
		if m.Repeat {
			isReached += fmt.Sprintf(" or %s %% %d == 0", count, m.Days)
		} else {
			isReached += fmt.Sprintf(" or %s == %d", count, m.Days)
		}
		// A prize or a total has to be noted in the user's changes.
		milestones = append(milestones, fmt.Sprintf("{days = %d, points = %d, freezes = %d, repeats = %t, total = %t, is_noted = %t}",
			m.Days, m.Points, m.Freezes, m.Repeat, m.Total, m.Total || m.Prize != ""))
	}
	return scripts.ScriptAfter(fmt.Sprintf(rulesInLua,
		s.scriptKey(), isPlain, s.Audience != "", s.MaxFreezes, s.DailyPoints, luaTable(cycle),
		ledger.EarnedIn(s.Key), s.sendsGrants, s.sendsMilestones, ranking.LongLog, isReached, luaTable(milestones)), "checkin")
}

func luaTable(items []string) string {
	if len(items) == 0 {
		return "nil"
	}
	return "{" + strings.Join(items, ", ") + "}"
}
