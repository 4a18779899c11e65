package site

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/internal/words"
	"github.com/punchcard-app/punchcard/views/ui"
)

func Ctx(c echo.Context) context.Context { return c.Request().Context() }

// Show renders a page, unless reading its data failed.
func (p *Pages) Show(c echo.Context, page templ.Component, err error) error {
	if err != nil {
		return err
	}
	shell, status := p.shell(c), http.StatusOK
	if problem, refused := c.Get(ProblemKey).(error); refused {
		shell.Problem = fault.Explain(problem)
		status = httperr.Describe(Ctx(c), problem).Status
	}
	shell.Notices = p.notices(c)
	if c.Response().Header().Get("Refresh") == "" { // a page that reloads itself is gone before it is read
		p.Sessions.Remove(Ctx(c), flashKey)
		p.Sessions.Remove(Ctx(c), warningKey)
	}
	if err := p.saveSession(c); err != nil {
		return err
	}
	return p.render(c, status, shell, page)
}

func (p *Pages) shell(c echo.Context) *ui.Shell {
	r := c.Request()
	shell := &ui.Shell{
		Account: AccountOf(c), Language: Language(c), Demo: p.DemoToken != "", DemoScreen: p.DemoScreen,
		URL: r.URL, Origin: cmp.Or(p.PublicURL, c.Scheme()+"://"+r.Host), Now: p.Store.Now(),
		Form: r.Form, Token: rand.Text(), Page: "/", DisplayName: p.Store.Activity.DisplayName,
	}
	shell.StoreName, shell.StoreColor = p.Store.Label()
	if s := submissionOf(c); s != nil {
		shell.Page = s.page
	} else if r.Method == http.MethodGet {
		shell.Page = (&url.URL{Path: r.URL.Path, RawQuery: r.URL.Query().Encode()}).RequestURI()
	}
	return shell
}

// PageContext is for text that views write ahead of a page.
func (p *Pages) PageContext(c echo.Context) context.Context {
	return ui.WithShell(Ctx(c), p.shell(c))
}

func (p *Pages) render(c echo.Context, status int, shell *ui.Shell, page templ.Component) error {
	later := *shell // before the page notes in it what it has shown
	later.IsCopy = true
	html, err := htmlOf(c, shell, page)
	if err != nil {
		return err
	}
	s := submissionOf(c)
	if s == nil {
		return c.HTML(status, html)
	}
	asCopy, err := htmlOf(c, &later, page)
	if err != nil {
		return err
	}
	return p.keep(c, s, keptPage{Status: status, HTML: html, AsCopy: asCopy, At: shell.Now})
}

// htmlOf renders a whole page first, so that a failure is not half a page.
func htmlOf(c echo.Context, shell *ui.Shell, page templ.Component) (string, error) {
	var html strings.Builder
	err := page.Render(ui.WithShell(Ctx(c), shell), &html)
	return html.String(), err
}

func (p *Pages) Failure(err error, c echo.Context) {
	problem := httperr.Describe(Ctx(c), err)
	if problem.Status < http.StatusInternalServerError && c.Get(accountKey) == nil && p.sessionToken(c) != "" && p.loadSession(c) == nil {
		_, _ = p.Identify(c) // only for their language and their sidebar
	}
	cause := httperr.Cause(err)
	if errors.Is(err, echo.ErrNotFound) || errors.Is(err, echo.ErrMethodNotAllowed) || errors.Is(err, echo.ErrBadRequest) {
		cause = words.Errorf("there is no page at this address")
	}
	_ = p.render(c, problem.Status, p.shell(c), ui.Failure(problem.Status, cause)) // the client may have left
}

const pageSize = 50

func PageOf(c echo.Context) (paging.Page, error) {
	offset, err := params.Int("offset", c.QueryParam("offset"))
	return paging.Page{Offset: offset, Limit: pageSize}, err
}
