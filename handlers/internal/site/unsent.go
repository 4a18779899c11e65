package site

import (
	"crypto/rand"
	"io"
	"maps"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/views/ui"
)

// What was typed into a form after its session ended is kept while the person signs in, and put back.

const (
	unsentParam = "unsent"
	notKept     = "lost"
)

// leftOut are the fields that are not kept.
var leftOut = []string{"password", "current", "confirmed", ui.OnceField}

// toSignIn answers someone who has no session.
func (p *Pages) toSignIn(c echo.Context) (err error) {
	next := ""
	if r := c.Request(); r.Method == http.MethodGet && r.RequestURI != "/" {
		next = r.RequestURI
	} else if r.Method == http.MethodPost && readWithoutFiles(c) == nil {
		if s := p.readSubmission(c); s != nil {
			// Its first click may have been what ended the session.
			earlier, err := p.await(c, func() ([]byte, error) { return p.Store.Forms.Find(Ctx(c), s.secret) })
			if err != nil {
				return err
			}
			if earlier != nil {
				return p.replay(c, s, *earlier)
			}
			if c.Path() != SignOutPath {
				next = withParam(s.page, unsentParam, p.keepTyped(c))
			}
		}
	}
	return c.Redirect(http.StatusSeeOther, ui.Link("/signin", "next", next))
}

// readWithoutFiles reads a form to its end, as a browser shows no answer before that, but stores no file.
func readWithoutFiles(c echo.Context) error {
	isUpload, tooLarge := limitBody(c)
	if err := c.Request().ParseForm(); err != nil {
		return err
	}
	if tooLarge != nil {
		return tooLarge
	}
	if isUpload {
		readTextParts(c.Request())
	}
	return nil
}

// readTextParts adds the fields of an upload to its form, as far as they can be read.
// Even half an upload has its token, which comes first.
func readTextParts(r *http.Request) {
	parts, err := r.MultipartReader()
	if err != nil {
		return
	}
	for room := int64(maxFormBytes); room > 0; {
		part, err := parts.NextPart()
		if err != nil {
			return
		}
		if part.FileName() != "" {
			continue
		}
		value, err := io.ReadAll(io.LimitReader(part, room))
		r.PostForm.Add(part.FormName(), string(value))
		r.Form.Add(part.FormName(), string(value))
		if err != nil {
			return
		}
		room -= int64(len(part.FormName()) + len(value) + 1)
	}
}

// keepTyped returns the ID under which it kept the form's values.
func (p *Pages) keepTyped(c echo.Context) string {
	id, values := rand.Text(), maps.Clone(c.Request().PostForm)
	for _, name := range leftOut {
		values.Del(name)
	}
	values.Set(unsentParam, id) // so that a form of one button is not kept as nothing
	if kept, _ := p.Store.Forms.Anonymous().Save(Ctx(c), id, []byte(values.Encode())); !kept {
		return notKept
	}
	return id
}

func IsUnsent(next string) bool {
	u, _ := url.Parse(next) // LocalPath has read it
	return u.Query().Has(unsentParam)
}

// restoreUnsent fills a page's form with what was kept. It does so once, as the form may then be sent.
func (p *Pages) restoreUnsent(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		id := takeParam(c, unsentParam)
		if id == "" || AccountOf(c).Name == "" {
			return next(c)
		}
		notDone := Say(c, "Your session had ended, so your last action was not carried out.")
		kept, err := p.Store.Forms.Anonymous().Find(Ctx(c), id)
		if kept != nil {
			typed, _ := url.ParseQuery(string(kept)) // keepTyped wrote it
			typed.Del(unsentParam)
			c.Request().Form = c.Request().URL.Query()
			maps.Copy(c.Request().Form, typed)
			advice := Say(c, "What you typed is in its form, except for files and passwords. Check it, and send it again.")
			p.Warn(c, Language(c).Sentences(notDone, advice))
			err = p.Store.Forms.Anonymous().Delete(Ctx(c), id)
		} else if id == notKept {
			p.Warn(c, Language(c).Sentences(notDone, Say(c, "Please do it again.")))
		}
		if err != nil {
			return err
		}
		return next(c)
	}
}
