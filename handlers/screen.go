package handlers

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/api"
	"github.com/punchcard-app/punchcard/handlers/internal/enduser"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/internal/words"
	"github.com/punchcard-app/punchcard/views"
)

// screen serves the frame of the check-in page. The token comes after the # of its address, which browsers
// never send, so its script has to fetch the content.
func (p *pages) screen(c echo.Context) error {
	header, ancestors := c.Response().Header(), strings.Join(append([]string{"'self'"}, p.Store.Origins(ctx(c))...), " ")
	header.Set("Content-Security-Policy", strings.Replace(header.Get("Content-Security-Policy"), "frame-ancestors 'none'", "frame-ancestors "+ancestors, 1))
	header.Set("Referrer-Policy", "no-referrer")
	return p.renderScreen(c, http.StatusOK, views.ScreenFrame())
}

func (p *pages) renderScreen(c echo.Context, status int, part templ.Component) error {
	shell := &views.Shell{Language: words.Choose(c.QueryParam("lang"), c.Request().Header.Get("Accept-Language")), Now: p.Store.Now()}
	html, err := templ.ToGoHTML(views.WithShell(ctx(c), shell), part)
	if err != nil {
		return err
	}
	return c.HTML(status, string(html))
}

// screenContent does what a button asks for, if anything, and shows how the token's user stands after that.
func (p *pages) screenContent(c echo.Context) error {
	var d views.ScreenData
	user, err := p.Store.Tokens.Verify(ctx(c), api.Bearer(c.Request()))
	if err == nil && c.Request().Method == post {
		c.SetRequest(c.Request().WithContext(enduser.With(ctx(c), user)))
		if d.Refusal = p.actOnScreen(c, user, &d); !slices.Contains([]bitstore.Code{bitstore.Invalid, bitstore.Forbidden}, bitstore.CodeOf(d.Refusal)) {
			err = d.Refusal
		}
	}
	return p.showScreen(c, user, d, err)
}

func (p *pages) actOnScreen(c echo.Context, user string, d *views.ScreenData) error {
	checkins := p.Store.Checkins.In(programOf(c))
	if order := c.QueryParam("freeze"); order != "" {
		_, err := checkins.BuyFreeze(ctx(c), user, order)
		d.Bought = err == nil
		return err
	}
	date, err := params.Day("date", c.QueryParam("date"))
	in := bitstore.Checkin{User: user, Date: date, Source: "check-in page"}
	if err = cmp.Or(err, enduser.MayCheckIn(ctx(c), p.Store, programOf(c), in)); err == nil {
		d.Receipt, err = checkins.CheckIn(ctx(c), in)
	}
	return err
}

// previewScreen shows staff the content without its buttons, as a user sees it who is high on the board.
func (p *pages) previewScreen(c echo.Context) error {
	top, err := p.Store.Boards.In(programOf(c)).Top(ctx(c), bitstore.CurrentStreak, bitstore.Page{Limit: 3})
	user := "new user"
	if len(top) > 0 {
		user = top[len(top)-1].User
	}
	return p.showScreen(c, user, views.ScreenData{IsPreview: true}, err)
}

func (p *pages) showScreen(c echo.Context, user string, d views.ScreenData, err error) error {
	if err == nil {
		err = p.readScreen(c, user, &d)
	}
	if err != nil {
		status := httperr.Describe(ctx(c), err).Status
		return p.renderScreen(c, status, views.ScreenFailure(status))
	}
	if !d.Eligible && !d.IsPreview {
		return p.renderScreen(c, http.StatusForbidden, views.ScreenFailure(http.StatusForbidden))
	}
	return p.renderScreen(c, http.StatusOK, views.Screen(d))
}

func (p *pages) readScreen(c echo.Context, user string, d *views.ScreenData) error {
	checkins := p.Store.Checkins.In(programOf(c))
	var month bitstore.Day
	var top []bitstore.Entry
	err := gather(
		func() (err error) { month, err = params.Month(c.QueryParam("month")); return },
		func() (err error) { d.Selected, err = params.Day("day", c.QueryParam("day")); return },
		func() (err error) { d.Status, err = checkins.Status(ctx(c), user); return },
		func() (err error) {
			if month != 0 && month < bitstore.Monthly.Start(d.Today) && d.TotalDays > 0 {
				d.Calendar, err = checkins.Calendar(ctx(c), user, month)
			}
			return
		},
		func() (err error) {
			top, err = p.Store.Boards.In(programOf(c)).Top(ctx(c), bitstore.CurrentStreak, bitstore.Page{Limit: 10})
			return
		},
	)
	for _, entry := range top {
		d.Leaders = append(d.Leaders, views.Leader{Rank: entry.Rank, Name: enduser.Mask(entry.User), Days: entry.Days, IsUser: entry.User == user})
	}
	return err
}
