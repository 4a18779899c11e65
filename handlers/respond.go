package handlers

import (
	"bytes"
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/views"
)

func ctx(c echo.Context) context.Context { return c.Request().Context() }

const problemKey = "problem"

// objects notes err for the page to show, if it is one that the person can mend. It returns any other.
func objects(c echo.Context, err error) error {
	switch bitstore.CodeOf(err) {
	case "", bitstore.Internal, bitstore.Unavailable:
		return err
	default:
		if c.Get(problemKey) == nil {
			c.Set(problemKey, err)
		}
		return nil
	}
}

// onField moves a failure to a field of the form, where that has another name than the store's.
func onField(err error, field string) error {
	if e := bitstore.Explain(err); e != nil && e.Code != bitstore.Internal && e.Code != bitstore.Unavailable {
		return &bitstore.Error{Code: e.Code, Field: field, Message: e.Message}
	}
	return err
}

// finish ends a form. It leads to next with a message or, if err refused the form, shows its page again.
func (p *pages) finish(c echo.Context, err error, page echo.HandlerFunc, next, message string) error {
	if err != nil {
		if err := objects(c, err); err != nil {
			return err
		}
		return page(c)
	}
	if message != "" {
		p.sessions.Put(ctx(c), flashKey, message)
	}
	if err := p.saveSession(c); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, next)
}

// show renders a page, unless gathering its data failed.
func (p *pages) show(c echo.Context, page templ.Component, err error) error {
	if err != nil {
		return err
	}
	shell, status := p.shell(c), http.StatusOK
	if problem, refused := c.Get(problemKey).(error); refused {
		shell.Problem, status = bitstore.Explain(problem), httperr.Describe(ctx(c), problem).Status
	}
	shell.Flash = p.sessions.PopString(ctx(c), flashKey)
	if err := p.saveSession(c); err != nil {
		return err
	}
	return render(c, status, shell, page)
}

func (p *pages) shell(c echo.Context) *views.Shell {
	r := c.Request()
	return &views.Shell{
		Account: accountOf(c), Demo: p.DemoToken != "", URL: r.URL, Origin: c.Scheme() + "://" + r.Host, Now: p.Store.Now(), Form: r.Form,
	}
}

func render(c echo.Context, status int, shell *views.Shell, page templ.Component) error {
	var html bytes.Buffer // so that a failure is not half a page
	if err := page.Render(views.WithShell(ctx(c), shell), &html); err != nil {
		return err
	}
	return c.HTMLBlob(status, html.Bytes())
}

func (p *pages) failure(err error, c echo.Context) {
	problem := httperr.Describe(ctx(c), err)
	_ = render(c, problem.Status, p.shell(c), views.Failure(problem.Title, problem.Detail)) // the client may have left
}

func confirmed(c echo.Context) bool { return c.FormValue("confirmed") == "yes" }

func wantsCSV(c echo.Context) bool { return c.QueryParam("format") == "csv" }

func download(c echo.Context, name string, table tables.Table) error {
	c.Response().Header().Set(echo.HeaderContentType, tables.ContentType)
	c.Response().Header().Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name + ".csv"}))
	// Without a byte order mark, Excel does not read the file as UTF-8.
	if _, err := io.WriteString(c.Response(), "\uFEFF"); err != nil {
		return err
	}
	table.Send(ctx(c), c.Response())
	return nil
}

const pageSize = 50

func pageOf(c echo.Context) (bitstore.Page, error) {
	offset, err := params.Int("offset", c.QueryParam("offset"))
	return bitstore.Page{Offset: offset, Limit: pageSize}, err
}

// localPath returns next if it is a page of this site, and otherwise the overview.
func localPath(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

// gather runs the steps that fetch a page's data, until one fails.
func gather(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
