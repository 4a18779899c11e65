package site

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/views/ui"
)

// A form carries a token in its field "once". The first request with that token and those values is carried
// out, and any other gets the same answer.

// submission is a form that came with a token.
type submission struct {
	secret  string // names its outcome, and cannot be guessed from what is stored
	page    string // the one that it was sent from
	claimed bool
	// acted says that it has changed something, although the answer is a page and no redirect.
	acted bool
}

const submissionKey = "submission"

func submissionOf(c echo.Context) *submission {
	s, _ := c.Get(submissionKey).(*submission)
	return s
}

// readSubmission returns nil for a request without a token.
func (p *Pages) readSubmission(c echo.Context) *submission {
	r := c.Request()
	_, page, found := strings.Cut(r.PostForm.Get(ui.OnceField), " ")
	if !found {
		return nil
	}
	digest := sha256.New()
	fmt.Fprintln(digest, p.sessionToken(c), r.URL.Path, r.Form.Encode())
	if r.MultipartForm != nil {
		for _, file := range r.MultipartForm.File["file"] {
			fmt.Fprintln(digest, file.Filename, file.Size)
		}
	}
	return &submission{secret: hex.EncodeToString(digest.Sum(nil)), page: LocalPath(page)}
}

// outcome is the answer to a form.
type outcome struct {
	At       time.Time
	Order    int64  // among the forms of its session
	Location string // empty while the form is being carried out
	Notices  ui.Notices
	Cookie   string // set only if the form began or ended a session
}

func (o outcome) encode() []byte {
	data, _ := json.Marshal(o) // it always can be
	return data
}

const (
	// A repeat that comes later than this was meant, so the person is told that it did nothing.
	doubleClickTime = 10 * time.Second
	// After this long, a form without an outcome may have died with its server.
	longestWait  = 30 * time.Second
	waitInterval = 50 * time.Millisecond
)

// mayRepeat reports whether a form is carried out each time it is sent. A kill switch and the choice of language
// must always work, and strangers must not be able to fill Redis with claims.
func (p *Pages) mayRepeat(c echo.Context) bool {
	return c.Path() == SwitchPath || c.Path() == LanguagePath || (AccountOf(c).Name == "" && !HoldsToken(c, p.SetupToken))
}

func (p *Pages) once(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		s := p.readSubmission(c)
		if s == nil {
			return next(c)
		}
		if !p.mayRepeat(c) {
			claim := outcome{At: p.Store.Now()}.encode()
			earlier, err := p.await(c, func() ([]byte, error) { return p.Store.Forms.Claim(Ctx(c), s.secret, claim) })
			if earlier != nil {
				return p.replay(c, s, *earlier)
			}
			if err != nil && fault.Explain(err).ID != "redis_full" { // the forms that free memory have to work
				return err
			}
			s.claimed = err == nil
		}
		c.Set(submissionKey, s)
		// A second click cancels the first request, which has to finish all the same.
		c.SetRequest(c.Request().WithContext(context.WithoutCancel(Ctx(c))))
		return next(c)
	}
}

// await calls find until it finds nothing or a finished outcome, or for as long as is reasonable.
func (p *Pages) await(c echo.Context, find func() ([]byte, error)) (*outcome, error) {
	for waited := time.Duration(0); ; waited += waitInterval {
		data, err := find()
		if data == nil {
			return nil, err
		}
		var o outcome
		if err := json.Unmarshal(data, &o); err != nil {
			return nil, err
		}
		if o.Location != "" || max(waited, p.Store.Now().Sub(o.At)) > longestWait {
			return &o, nil
		}
		select {
		case <-Ctx(c).Done():
			return nil, Ctx(c).Err()
		case <-time.After(waitInterval):
		}
	}
}

func (p *Pages) replay(c echo.Context, s *submission, o outcome) error {
	if o.Cookie != "" {
		c.Response().Header().Set(echo.HeaderSetCookie, o.Cookie)
		return c.Redirect(http.StatusSeeOther, o.Location)
	}
	// After Back, the first answer may no longer be true.
	isLate := p.Store.Now().Sub(o.At) > doubleClickTime || p.Sessions.GetInt64(Ctx(c), lastFormKey) > o.Order
	switch {
	case AccountOf(c).Name == "":
	case o.Location == "":
		p.Warn(c, Say(c, "This form was sent before, and its result is not known yet. "+
			"Check whether it took effect before you send it again."))
	case isLate:
		p.Warn(c, Say(c, "This form was sent before, so it was not carried out again. To repeat it, fill it in again on this page."))
		o.Location = ""
	default:
		p.Sessions.Put(Ctx(c), flashKey, o.Notices.Flash)
		p.Sessions.Put(Ctx(c), warningKey, o.Notices.Warning)
	}
	if err := p.saveSession(c); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, cmp.Or(o.Location, s.page))
}

// settle records where a form has led, for its repeats.
func (p *Pages) settle(c echo.Context, location string) {
	s := submissionOf(c)
	if s == nil || !s.claimed {
		return
	}
	o := outcome{At: p.Store.Now(), Order: p.Sessions.GetInt64(Ctx(c), lastFormKey), Location: location, Notices: p.notices(c)}
	header := c.Response().Header().Get(echo.HeaderSetCookie)
	if cookie, err := http.ParseSetCookie(header); err == nil && cookie.Value != p.sessionToken(c) {
		o.Cookie = header
	}
	_, _ = p.Store.Forms.Save(Ctx(c), s.secret, o.encode()) // if this fails, a repeat is told that the result is not known
}
