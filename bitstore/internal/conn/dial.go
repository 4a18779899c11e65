package conn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Options say how to reach Redis.
type Options struct {
	URL     string
	RootCAs *x509.CertPool // nil means the system's
	Timeout time.Duration  // for one round trip, retries included
	// ReadOnly refuses to send a command that may write.
	ReadOnly bool
}

// Dial prepares a client. It connects on first use.
func Dial(o Options) (*Client, error) {
	u, err := url.Parse(o.URL)
	if err != nil {
		// The parser's own message would repeat the password.
		return nil, errors.New("it is not a URL such as redis://localhost:6379")
	}
	var topology string
	u.Scheme, topology, _ = strings.Cut(u.Scheme, "+")
	c := &Client{link: &link{timeout: o.Timeout, clustered: topology == "cluster", readOnly: o.ReadOnly}}
	switch topology {
	case "":
		c.redis, err = dialSingle(u.String(), o)
	case "cluster":
		c.redis, err = dialCluster(u.String(), o)
	case "sentinel":
		c.redis, err = dialSentinel(u.String(), o)
	default:
		err = fmt.Errorf("%q is neither cluster nor sentinel", topology)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func dialSingle(address string, o Options) (redis.UniversalClient, error) {
	opt, err := redis.ParseURL(address)
	if err != nil {
		return nil, err
	}
	opt.Protocol, opt.DisableIdentity, opt.ContextTimeoutEnabled = 2, true, true
	opt.ReadTimeout, opt.DialerRetries = o.Timeout, 1
	opt.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	trust(opt.TLSConfig, o.RootCAs)
	return redis.NewClient(opt), nil
}

func dialCluster(address string, o Options) (redis.UniversalClient, error) {
	opt, err := redis.ParseClusterURL(address)
	if err != nil {
		return nil, err
	}
	opt.Protocol, opt.DisableIdentity, opt.ContextTimeoutEnabled = 2, true, true
	opt.ReadTimeout, opt.DialerRetries = o.Timeout, 1
	// A slot that is moving answers TRYAGAIN until all its keys have arrived.
	opt.MaxRedirects, opt.MaxRetryBackoff = 32, 100*time.Millisecond
	opt.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	trust(opt.TLSConfig, o.RootCAs)
	return redis.NewClusterClient(opt), nil
}

func dialSentinel(address string, o Options) (redis.UniversalClient, error) {
	opt, err := redis.ParseFailoverURL(address)
	if err != nil {
		return nil, err
	}
	if opt.MasterName == "" {
		return nil, errors.New("a Sentinel URL needs ?master_name=NAME")
	}
	opt.Protocol, opt.DisableIdentity, opt.ContextTimeoutEnabled = 2, true, true
	opt.ReadTimeout, opt.DialerRetries = o.Timeout, 1
	trust(opt.TLSConfig, o.RootCAs)
	return redis.NewFailoverClient(opt), nil
}

func trust(config *tls.Config, roots *x509.CertPool) {
	if config != nil {
		config.RootCAs = roots
	}
}
