package bench

import (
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
	pages := []struct{ name, path string }{
		{name: "User page", path: "/user?id=" + userID(0)},
		{name: "Leaderboard page", path: "/leaderboards"},
		{name: "DAU chart", path: "/active"},
	}
	return browse(ctx, large, func(inLarge func(string) error) error {
		return browse(ctx, small, func(inSmall func(string) error) error {
			for _, page := range pages {
				times, err := race(31, func(int) error { return inLarge(page.path) }, func(int) error { return inSmall(page.path) })
				if err != nil {
					return err
				}
				l.row(page.name+", and with a tenth of the users", ms(times[0]), ms(times[1]), ratio(times[0], times[1]), "≤ 1.5×")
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
		if err != nil {
			return err
		}
		admin := access.NewAccount{Name: handlers.DemoAccount, Password: rand.Text(), Role: access.Admin}
		if _, err := store.Accounts.Create(ctx, admin); err != nil {
			return err
		}
		open := func(path string) error {
			page, err := fetch(ctx, &http.Client{Jar: jar}, http.MethodGet, server.URL+path, "", "")
			if err != nil {
				return err
			}
			return agree("being signed in", strings.Contains(page, "Sign out"), true)
		}
		if err := open("/signin?token=" + token); err != nil {
			return err
		}
		return use(open)
	})
}
