package wallet

import (
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// ImportedBalances says what an import of balances did.
type ImportedBalances struct {
	Users  int // who got their points
	Points int
	// Repeated counts those who had been imported before with the same points, and Changed has those with other points.
	// Neither get any.
	Repeated int
	Changed  []string
}

// CheckBalance accepts what [Points.Import] takes for one user.
func CheckBalance(user string, points int) error {
	return valid.All(
		valid.User(user),
		valid.Range("points", "the points", points, 0, MaxTransfer),
	)
}

// Import adds the balances that users had in another system. A user is imported once, so it can be repeated. It skips balances of 0,
// and users who were erased and have not begun again.
func (p *Points) Import(ctx context.Context, balances map[string]int) (done ImportedBalances, err error) {
	var users []string
	for user, points := range balances {
		if err := CheckBalance(user, points); err != nil {
			return done, err
		} else if points != 0 {
			users = append(users, user)
		}
	}
	if err := p.catalog.EnsureCreated(ctx); err != nil {
		return done, err
	}
	entryOf := func(user string) Entry { return Entry{Kind: Imported, Points: balances[user]} }
	for n, users := range p.space.ByShard(users) {
		users, err := directory.WithoutErased(ctx, p.space.Shards[n], users)
		if err != nil {
			return done, err
		}
		for chunk := range slices.Chunk(users, directory.UsersPerScript/2) { // each takes twice the usual calls
			results, err := p.book(ctx, p.space.Shards[n], chunk, entryOf)
			if err != nil {
				return done, err
			}
			for i, r := range results {
				switch r.outcome {
				case booked:
					done.Users++
					done.Points += balances[chunk[i]]
				case repeated:
					done.Repeated++
				default:
					done.Changed = append(done.Changed, chunk[i])
				}
			}
		}
	}
	if done.Users == 0 {
		return done, nil
	}
	facts := append(audit.Value("users", done.Users), audit.Value("points", done.Points)...)
	return done, p.log.Record(ctx, audit.Entry{Action: "points.import", After: facts})
}
