package handlers

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
)

const problemKey = "problem"

// noteIfFixable keeps err for the page to show, if the person can fix its cause. It returns any other error.
func noteIfFixable(c echo.Context, err error) error {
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

// finish ends a form. It leads to next with a message or, if err refused the form, shows its page again.
func (p *pages) finish(c echo.Context, err error, page echo.HandlerFunc, next, message string) error {
	if err != nil {
		if err := noteIfFixable(c, err); err != nil {
			return err
		}
		return page(c)
	}
	if message != "" {
		p.sessions.Put(ctx(c), flashKey, message)
	}
	if s := submissionOf(c); s != nil && s.claimed && c.Path() != signOutPath {
		p.sessions.Put(ctx(c), lastFormKey, time.Now().UnixNano())
	}
	if err := p.saveSession(c); err != nil {
		return err
	}
	p.settle(c, next)
	return c.Redirect(http.StatusSeeOther, next)
}

func confirmed(c echo.Context) bool { return c.FormValue("confirmed") == "yes" }

// mustAsk is for questions that the first release did not ask. A post without a token is a script's, and
// goes through as it did then.
func mustAsk(c echo.Context) bool { return submissionOf(c) != nil && !confirmed(c) }

// localPath returns next if it is a page of this site, and otherwise the overview.
func localPath(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

// requiredInt reads a number that may not be left empty. A request without the field gets the usual value.
func requiredInt(c echo.Context, field string, usual int) (int, error) {
	switch {
	case !c.Request().Form.Has(field):
		return usual, nil
	case strings.TrimSpace(c.FormValue(field)) == "":
		return 0, fault.Input(field, "number_missing", "this is empty; type a number")
	}
	return params.Int(field, c.FormValue(field))
}

// lines returns those of a text that are not blank, without the spaces around them.
func lines(text string) (found []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			found = append(found, line)
		}
	}
	return found
}

// hasActed is for a form that has succeeded, and is answered with a page instead of a redirect.
func hasActed(c echo.Context) {
	if s := submissionOf(c); s != nil {
		s.acted = true
	}
	clear(c.Request().Form)
}

// finishTest ends a form that has sent a test message.
func (p *pages) finishTest(c echo.Context, err error, failure string, page echo.HandlerFunc, next string) error {
	if failure != "" {
		p.warn(c, say(c, "The test failed: %s", failure))
		return p.finish(c, err, page, next, "")
	}
	return p.finish(c, err, page, next, say(c, "The test was delivered."))
}
