package handlers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) flag(c echo.Context) error { return p.flagWith(c, nil) }

func (p *pages) flagWith(c echo.Context, preview *bitstore.Preview) error {
	flags, key, d := p.Store.Flags, c.Param("key"), views.FlagData{Preview: preview}
	err := gather(
		func() (err error) { d.Flag, err = flags.Get(ctx(c), key); return },
		func() (err error) { d.Served, err = flags.Exposure(ctx(c), key); return },
	)
	if err == nil && wantsCSV(c) {
		return download(c, key, tables.Served(d.Served))
	}
	err = cmp.Or(err, gather(
		func() (err error) { d.Catalog, err = p.catalog(c); return },
		func() (err error) { d.Page, err = pageOf(c); d.Page.Limit = 10; return },
		func() (err error) { d.History, _, err = flags.History(ctx(c), key, d.Page); return },
		func() error {
			stretch, err := params.Int("stretch", c.QueryParam("stretch"))
			if err == nil {
				d.Impact, err = flags.Impact(ctx(c), bitstore.ImpactQuery{Flag: key, Event: c.QueryParam("event"), Stretch: stretch})
			}
			return noteIfFixable(c, err)
		},
		func() (err error) {
			if user := c.QueryParam("user"); user != "" {
				d.Why, err = flags.Explain(ctx(c), bitstore.Evaluation{User: user, Flag: key})
			}
			return noteIfFixable(c, fault.OnField("user", err))
		},
	))
	return p.show(c, views.Flag(d), err)
}

// listedUsers reads a list from a text area. A line that is on the list already stays exactly as it is.
func listedUsers(text string, current []string) []string {
	users := lines(text)
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if at := slices.Index(users, strings.TrimSpace(line)); at >= 0 && slices.Contains(current, line) {
			users[at] = line
		}
	}
	return users
}

func readFlagForm(c echo.Context, s *bitstore.FlagSettings) error {
	var percentErr, streakErr error
	s.Description, s.Audience = c.FormValue("description"), c.FormValue("audience")
	s.Allow, s.Deny = listedUsers(c.FormValue("allow"), s.Allow), listedUsers(c.FormValue("deny"), s.Deny)
	s.Percent, percentErr = readPercent(c.FormValue("percent"))
	s.MinStreak, streakErr = params.Int("min_streak", c.FormValue("min_streak"))
	return cmp.Or(percentErr, streakErr)
}

func (p *pages) saveFlag(c echo.Context) error {
	if preset := c.FormValue("preset"); preset != "" {
		c.Request().Form.Set("percent", preset)
	} else if c.FormValue("save") != "" {
		flag, err := p.editFlag(c, func(s *bitstore.FlagSettings) error { return readFlagForm(c, s) })
		if bitstore.CodeOf(err) == bitstore.Stale {
			c.Request().Form.Del("revision") // they have been told, and the history shows what changed
		}
		return p.finish(c, err, p.flag, "/flags/"+flag.Key, fmt.Sprintf("Saved as revision %d.", flag.Revision)+ifOff(flag))
	}
	flag, err := p.Store.Flags.Get(ctx(c), c.Param("key"))
	var preview bitstore.Preview
	if err = cmp.Or(err, readFlagForm(c, &flag.FlagSettings)); err == nil {
		preview, err = p.Store.Flags.Preview(ctx(c), flag.Key, flag.FlagSettings)
	}
	if err != nil {
		return p.finish(c, err, p.flag, "", "")
	}
	return p.flagWith(c, &preview)
}

func (p *pages) rollBack(c echo.Context) error {
	to, toErr := params.Int("to", c.FormValue("to"))
	seen, err := params.Int("seen", c.FormValue("seen"))
	if err = cmp.Or(toErr, err); err == nil {
		_, err = p.Store.Flags.Rollback(ctx(c), c.Param("key"), to, &seen)
	}
	return p.finish(c, err, p.flag, "/flags/"+c.Param("key"), fmt.Sprintf("Rolled back to the settings of revision %d.", to))
}

func (p *pages) archiveFlag(c echo.Context) error {
	key, archive := c.Param("key"), c.FormValue("archived") == "true"
	if archive && !confirmed(c) {
		const effect = "Apps will be told that it does not exist, and use their own default. Its history and exposure stay, and it can be restored."
		return p.show(c, views.Confirm("Archive "+key+"?", effect, "Archive the flag", "/flags/"+key), nil)
	}
	_, err := p.editFlag(c, func(s *bitstore.FlagSettings) error {
		s.Archived = archive
		return nil
	})
	return p.finish(c, err, p.flag, "/flags/"+key, map[bool]string{true: "Archived ", false: "Restored "}[archive]+key+".")
}
