package cli

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/internal/signon"
)

type signOnFlags struct {
	PublicURL string `name:"public-url" help:"Where staff open the dashboard, such as https://punchcard.example.com." placeholder:"URL"`

	//nolint:lll // a tag cannot be split
	OIDCIssuer   string   `name:"oidc-issuer" help:"The OpenID Connect provider for single sign-on. The client secret is read from $PUNCHCARD_OIDC_CLIENT_SECRET." placeholder:"URL"`
	OIDCClientID string   `name:"oidc-client-id" help:"The ID under which Punchcard is registered with that provider." placeholder:"ID"`
	OIDCScope    []string `name:"oidc-scope" help:"The scopes to ask for beside openid." default:"profile,email" placeholder:"SCOPE"`
}

// apply checks the flags. It does not call the provider, so that a server can start while that is down.
func (f signOnFlags) apply(config *handlers.Config) error {
	if f.PublicURL != "" {
		u, err := url.Parse(strings.TrimSuffix(f.PublicURL, "/"))
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.String() != u.Scheme+"://"+u.Host {
			return fmt.Errorf("--public-url is an address such as https://punchcard.example.com, with no path, not %q", f.PublicURL)
		}
		config.PublicURL = u.String()
	}
	issuer, err := url.Parse(f.OIDCIssuer)
	switch {
	case f.OIDCIssuer+f.OIDCClientID == "":
		return nil
	case f.OIDCIssuer == "" || f.OIDCClientID == "" || f.PublicURL == "":
		return errors.New("single sign-on needs all of --oidc-issuer, --oidc-client-id and --public-url")
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer.Hostname())):
		return fmt.Errorf("--oidc-issuer is an https:// address, or http:// on this machine, not %q", f.OIDCIssuer)
	}
	// The secret is no flag, as other users of the machine can read a command line.
	config.SignOn = &signon.Provider{
		Issuer:   f.OIDCIssuer,
		ClientID: f.OIDCClientID,
		Secret:   os.Getenv("PUNCHCARD_OIDC_CLIENT_SECRET"),
		Scopes:   f.OIDCScope,
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
