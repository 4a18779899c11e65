package checkin

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
)

// History is a user's whole record of check-ins.
type History struct {
	Runs    []civil.Run `json:"runs" doc:"Days done in a row, oldest first; a frozen day lies between two. Of those that have expired, only the last is known."`
	Years   []YearTotal `json:"years" doc:"Oldest first."`
	Changes []Change    `json:"changes" doc:"Make-ups, corrections, freezes, prizes and changes of zone, oldest first."`
}

// YearTotal is the days that a user checked in on in one year.
type YearTotal struct {
	Year int `json:"year"`
	Days int `json:"days"`
}

// History returns a known user's runs, yearly totals, make-ups and corrections.
func (u *Users) History(ctx context.Context, id string) (History, error) {
	p, m, err := u.e.knownMember(ctx, u.key, id)
	if err != nil {
		return History{}, err
	}
	histories, err := p.readHistories(ctx, u.e.space.ShardOf(id), []mbr{m})
	if err != nil {
		return History{}, err
	}
	result := History{Runs: civil.RunsOf(histories[0].days), Changes: []Change{}}
	if result.Years, err = p.readYears(ctx, u.e.space.ShardOf(id), histories[0]); err != nil {
		return History{}, err
	}
	for _, c := range m.at(p.clock.Now()).changes {
		result.Changes = append(result.Changes, c.Change)
	}
	return result, nil
}
