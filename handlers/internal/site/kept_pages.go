package site

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
)

// A page that answers a form is kept, and the browser is sent to fetch it. Back and Reload then never send
// the form again.

const sentParam = "sent"

type keptPage struct {
	Status int
	HTML   string
	AsCopy string // it also says that it may be out of date
	At     time.Time
}

// keptFor returns where the pages of whoever made the request are kept.
func (p *Pages) keptFor(c echo.Context) *access.Forms {
	if AccountOf(c).Name == "" {
		return p.Store.Forms.Anonymous()
	}
	return p.Store.Forms
}

// keep answers a form with a page.
func (p *Pages) keep(c echo.Context, s *submission, page keptPage) error {
	id := rand.Text()
	data, _ := json.Marshal(page)                                    // it always can be
	kept, _ := p.keptFor(c).Save(Ctx(c), id+p.sessionToken(c), data) // if not, the page is sent as it is
	location := withParam(s.page, sentParam, id)
	switch mayHaveActed := s.acted || page.Status >= http.StatusInternalServerError; {
	case mayHaveActed && kept:
		p.settle(c, location)
	case !mayHaveActed && s.claimed: // a refusal or a preview, which may turn out otherwise next time
		_ = p.Store.Forms.Delete(Ctx(c), s.secret) // it expires in any case
	}
	if !kept {
		return c.HTML(page.Status, page.HTML)
	}
	return c.Redirect(http.StatusSeeOther, location)
}

// reopen serves the kept page that an address names. Once that has expired, the address shows its own page.
func (p *Pages) reopen(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		id := takeParam(c, sentParam)
		if id == "" {
			return next(c)
		}
		data, err := p.keptFor(c).Find(Ctx(c), id+p.sessionToken(c))
		if err != nil {
			return err
		}
		var page keptPage
		if json.Unmarshal(data, &page) != nil || page.AsCopy == "" {
			return next(c)
		}
		if p.Store.Now().Sub(page.At) > doubleClickTime {
			return c.HTML(page.Status, page.AsCopy)
		}
		return c.HTML(page.Status, page.HTML)
	}
}

func withParam(address, name, value string) string {
	u, _ := url.Parse(address) // LocalPath has read it
	query := u.Query()
	query.Set(name, value)
	u.RawQuery = query.Encode()
	return u.RequestURI()
}

// takeParam removes a parameter from the request's address, so that the page's links do not carry it on.
func takeParam(c echo.Context, name string) string {
	u := c.Request().URL
	query := u.Query()
	value := query.Get(name)
	if value != "" {
		query.Del(name)
		u.RawQuery = query.Encode()
	}
	return value
}
