package cli_test

import (
	"net/http"
	"testing"

	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestTheFlagsOfSingleSignOn(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	redistest.NeedReal(t)
	s := newShell(t)
	s.fails("needs all of", "", "serve", "--oidc-issuer", "http://127.0.0.1:1")
	s.fails("with no path", "", "serve", "--public-url", "https://example.com/punchcard")
	s.fails("unknown flag", "", "serve", "--oidc-client-secret", "s")
	flags := []string{"serve", "--public-url", "http://127.0.0.1:2/", "--oidc-client-id", "punchcard", "--oidc-issuer"}
	s.fails("is an https:// address", "", append(flags, "login.example.com")...)

	server := s.start(append(flags, "http://127.0.0.1:1")...)
	contains(t, server.ok("GET /signin", ""), `href="http://127.0.0.1:2/signin/oidc`)
	status, page := server.try("GET /signin/oidc", "")
	same(t, "while the provider is down", status, http.StatusServiceUnavailable)
	contains(t, page, "provider does not answer")
}
