package site

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/views/ui"
)

// What a session holds.
const (
	nameKey     = "name"
	stampKey    = "stamp"
	flashKey    = "flash"
	warningKey  = "warning"
	lastFormKey = "last form"       // when one was last carried out, in Unix nanoseconds
	SignOnKey   = "signed on until" // in Unix seconds; only after single sign-on
)

func newSessions(store *bitstore.Store) *scs.SessionManager {
	return &scs.SessionManager{Store: sessionStore{sessions: store.Sessions}, Codec: scs.GobCodec{}, Lifetime: 14 * 24 * time.Hour}
}

// sessionStore adapts bitstore to scs, which never calls the embedded methods when it has the Ctx ones.
type sessionStore struct {
	scs.Store
	sessions *access.Sessions
}

func (s sessionStore) FindCtx(ctx context.Context, token string) ([]byte, bool, error) {
	data, err := s.sessions.Find(ctx, token)
	return data, len(data) > 0, err
}

func (s sessionStore) CommitCtx(ctx context.Context, token string, data []byte, expiry time.Time) error {
	return s.sessions.Save(ctx, token, data, expiry)
}

func (s sessionStore) DeleteCtx(ctx context.Context, token string) error {
	return s.sessions.Delete(ctx, token)
}

// cookieName differs between stores, because a browser shares the cookies of a host among all its ports.
func (p *Pages) cookieName() string {
	const name = "punchcard_session"
	if p.Store.Began().IsZero() {
		return name
	}
	return name + "_" + strconv.FormatInt(p.Store.Began().UnixMilli(), 36)
}

// sessionToken returns the token that the request came with.
func (p *Pages) sessionToken(c echo.Context) string {
	cookie, err := c.Cookie(p.cookieName())
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (p *Pages) loadSession(c echo.Context) error {
	loaded, err := p.Sessions.Load(Ctx(c), p.sessionToken(c))
	if err != nil {
		return err
	}
	c.SetRequest(c.Request().WithContext(loaded))
	return nil
}

// saveSession has to run before the response begins, as it may set the cookie.
func (p *Pages) saveSession(c echo.Context) (err error) {
	cookie := p.NewCookie(c, p.cookieName(), "/")
	switch p.Sessions.Status(Ctx(c)) {
	case scs.Unmodified:
		return nil
	case scs.Destroyed:
		cookie.MaxAge = -1
	case scs.Modified:
		cookie.Value, cookie.Expires, err = p.Sessions.Commit(Ctx(c))
		if err != nil {
			return err
		}
	}
	c.SetCookie(cookie)
	return nil
}

func (p *Pages) NewCookie(c echo.Context, name, path string) *http.Cookie {
	isSecure := c.Scheme() == "https" || strings.HasPrefix(p.PublicURL, "https:")
	return &http.Cookie{Name: name, Path: path, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: isSecure}
}

// Begin signs an account in under a new token.
func (p *Pages) Begin(c echo.Context, account access.Account) error {
	if err := p.Sessions.RenewToken(Ctx(c)); err != nil {
		return err
	}
	p.Sessions.Put(Ctx(c), nameKey, account.Name)
	p.Sessions.Put(Ctx(c), stampKey, account.Stamp)
	p.Sessions.Remove(Ctx(c), SignOnKey)
	return nil
}

// Identify finds whose session the request has.
func (p *Pages) Identify(c echo.Context) (signedIn bool, err error) {
	account, err := p.Store.Accounts.Get(Ctx(c), p.Sessions.GetString(Ctx(c), nameKey))
	if fault.CodeOf(err) == fault.NotFound {
		return false, nil
	} else if err != nil {
		return false, err
	}
	hasEnded := p.UsedSignOn(c) && p.Store.Now().Unix() >= p.Sessions.GetInt64(Ctx(c), SignOnKey)
	if hasEnded || account.Stamp != p.Sessions.GetString(Ctx(c), stampKey) {
		return false, nil
	}
	c.Set(accountKey, account)
	return true, nil
}

// Warn adds a line to the warning on the next page.
func (p *Pages) Warn(c echo.Context, text string) {
	if text != "" {
		p.Sessions.Put(Ctx(c), warningKey, strings.TrimSpace(p.notices(c).Warning+"\n"+text))
	}
}

// notices returns what the next page has to say.
func (p *Pages) notices(c echo.Context) ui.Notices {
	return ui.Notices{Flash: p.Sessions.GetString(Ctx(c), flashKey), Warning: p.Sessions.GetString(Ctx(c), warningKey)}
}

func (p *Pages) UsedSignOn(c echo.Context) bool { return p.Sessions.Exists(Ctx(c), SignOnKey) }
