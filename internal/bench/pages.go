package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/web"
)

func (l *lab) pages(ctx context.Context, large, small bitstore.Options) error {
	return browse(ctx, large, func(inLarge func(string) error) error {
		return browse(ctx, small, func(inSmall func(string) error) error {
			for _, page := range [][2]string{{"User page", "/user?id=" + userID(0)}, {"Leaderboard page", "/leaderboards"}, {"DAU chart", "/active"}} {
				times, err := race(31, func(int) error { return inLarge(page[1]) }, func(int) error { return inSmall(page[1]) })
				if err != nil {
					return err
				}
				l.row(page[0]+", and with a tenth of the users", ms(times[0]), ms(times[1]), over(times[0], times[1]), "≤ 1.5×")
			}
			return nil
		})
	})
}

// browse signs in to a store's dashboard, and gives use a way to open its pages.
func browse(ctx context.Context, o bitstore.Options, use func(open func(path string) error) error) error {
	return with(ctx, o, func(store *bitstore.Store) error {
		token := rand.Text()
		server := httptest.NewServer(web.New(web.Config{Config: handlers.Config{Store: store, DemoToken: token}}))
		defer server.Close()
		jar, err := cookiejar.New(nil)
		if err == nil {
			_, err = store.Accounts.Create(ctx, access.NewAccount{Name: handlers.DemoAccount, Password: rand.Text(), Role: access.Admin})
		}
		open := func(path string) error {
			page, err := fetch(ctx, &http.Client{Jar: jar}, http.MethodGet, server.URL+path, "", "")
			return cmp.Or(err, agree("being signed in", strings.Contains(page, "Sign out"), true))
		}
		return steps(func() error { return err }, func() error { return open("/signin?token=" + token) }, func() error { return use(open) })
	})
}
