package streak_test

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

func noonOf(date int) time.Time { return time.Date(2026, time.March, date, 12, 0, 0, 0, time.UTC) }

func march(date int) civil.Day { return civil.DayOf(noonOf(date)) }

// player does what package checkin does, in memory.
type player struct {
	streak.User
	done map[civil.Day]bool
	now  time.Time
	// alwaysReads gives every decision the history, whether it asks or not.
	alwaysReads bool
}

func newPlayer(p streak.Program) *player {
	return &player{User: streak.User{Terms: &streak.Terms{Program: p, StoreZone: time.UTC}}, done: map[civil.Day]bool{}, now: noonOf(0)}
}

// live moves on by a day, and does its steps.
func (p *player) live(steps string) string {
	p.now = p.now.AddDate(0, 0, 1)
	if steps == "." {
		return "."
	}
	var results []string
	for step := range strings.SplitSeq(steps, "+") {
		results = append(results, describe(p.do(step)))
	}
	return strings.Join(results, "+")
}

func describe(d streak.Decision, err error) string {
	switch {
	case err != nil:
		return "!" + fault.Explain(err).ID
	case !d.Applies:
		return "-"
	}
	return strconv.Itoa(d.Reward.Points) + d.Reward.Prize() + strings.Repeat("*", d.Reward.Freezes)
}

func (p *player) withHistory() streak.User {
	u := p.User
	u.History = streak.NewHistory(slices.Sorted(maps.Keys(p.done)), streak.Past{}, u.Changes)
	return u
}

func (p *player) do(step string) (streak.Decision, error) {
	d, err := p.decide(p.User, step)
	if errors.Is(err, streak.ErrNeedsHistory) || p.alwaysReads {
		d, err = p.decide(p.withHistory(), step)
	}
	if !d.Applies {
		return d, err
	}
	p.User = d.After
	p.History = nil
	switch d.Effect {
	case streak.AddsDay, streak.AttendsDay:
		p.done[d.Day] = true
	case streak.RemovesDay:
		delete(p.done, d.Day)
	}
	return d, nil
}

func (p *player) decide(u streak.User, step string) (streak.Decision, error) {
	w := streak.Write{At: p.now, Now: p.now}
	date, _ := strconv.Atoi(step[1:])
	switch step[0] {
	case 'x':
		return u.CheckIn(w, u.Days().At(p.now))
	case 'm':
		return u.MakeUp(w, march(date), 1)
	case 'b':
		return u.BuyFreeze(w, p.now.String())
	case 'w':
		w.At = noonOf(date)
		return u.Replay(w, u.Days().At(w.At))
	case 'g':
		return u.Correct(w, streak.Correction{Kind: streak.Granted, Date: march(date)})
	}
	return u.Correct(w, streak.Correction{Kind: streak.Revoked, Date: march(date), Lock: step[0] == 'l'})
}
