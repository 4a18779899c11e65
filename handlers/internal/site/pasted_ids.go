package site

import (
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/importer"
)

// PastedUsers reads the IDs in a field. Text that is exactly a known user's ID, or one of listed, stays as it is.
func (p *Pages) PastedUsers(c echo.Context, field string, maxUsers int, listed ...string) ([]string, error) {
	text, exact := c.FormValue(field), map[string]bool{}
	for _, id := range listed {
		exact[id] = true
	}
	err := p.eachUser(c, importer.Doubtful(text), func(u checkin.User) { exact[u.ID] = exact[u.ID] || !u.Unseen })
	if err != nil {
		return nil, err
	}
	users, err := importer.ReadPasted(text, func(id string) bool { return exact[id] })
	if len(users) > maxUsers {
		return nil, fault.Input(field, "too_many_pasted", "this has %d IDs, and the limit is %d", len(users), maxUsers)
	}
	return users, fault.OnField(field, err)
}

// MaxAtOnce is how many IDs a field of one line may hold.
const MaxAtOnce = 50

// Unseen returns those of users who are not known.
func (p *Pages) Unseen(c echo.Context, users []string) (unseen []string, err error) {
	err = p.eachUser(c, slices.Compact(slices.Sorted(slices.Values(users))), func(u checkin.User) {
		if u.Unseen {
			unseen = append(unseen, u.ID)
		}
	})
	return unseen, err
}

func (p *Pages) eachUser(c echo.Context, ids []string, visit func(checkin.User)) error {
	for chunk := range slices.Chunk(ids, 10_000) {
		users, err := p.Store.Users.GetAll(Ctx(c), chunk)
		if err != nil {
			return err
		}
		for _, user := range users {
			visit(user)
		}
	}
	return nil
}
