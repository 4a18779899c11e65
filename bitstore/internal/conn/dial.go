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
	// Prefix, when set, begins the keys whose writes have to be confirmed by the replicas.
	Prefix string
	// ReplicaPatience is how long a replica may stay away before writes no longer wait for it.
	ReplicaPatience time.Duration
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
		c.redis, err = c.dialSingle(u.String(), o)
	case "cluster":
		c.redis, err = c.dialCluster(u.String(), o)
	case "sentinel":
		c.redis, err = c.dialSentinel(u.String(), o)
	default:
		err = fmt.Errorf("%q is neither cluster nor sentinel", topology)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Client) dialSingle(address string, o Options) (redis.UniversalClient, error) {
	opt, err := redis.ParseURL(address)
	if err != nil {
		return nil, err
	}
	opt.Protocol = 2
	opt.DisableIdentity = true
	opt.ContextTimeoutEnabled = true
	opt.ReadTimeout = o.Timeout
	opt.DialerRetries = 1
	opt.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	trust(opt.TLSConfig, o.RootCAs)
	node := redis.NewClient(opt)
	c.confirmWrites(node, o, nobody{})
	return node, nil
}

func (c *Client) dialCluster(address string, o Options) (redis.UniversalClient, error) {
	opt, err := redis.ParseClusterURL(address)
	if err != nil {
		return nil, err
	}
	opt.Protocol = 2
	opt.DisableIdentity = true
	opt.ContextTimeoutEnabled = true
	opt.ReadTimeout = o.Timeout
	opt.DialerRetries = 1
	// A slot that is moving answers TRYAGAIN until all its keys have arrived.
	opt.MaxRedirects = 32
	opt.MaxRetryBackoff = 100 * time.Millisecond
	// A dead master sends no MOVED, and the driver would keep trying it for a minute.
	opt.ClusterStateReloadInterval = time.Second
	opt.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	trust(opt.TLSConfig, o.RootCAs)
	cluster := redis.NewClusterClient(opt)
	cluster.OnNewNode(func(node *redis.Client) { c.confirmWrites(node, o, clusterNode{node}) })
	return cluster, nil
}

func (c *Client) dialSentinel(address string, o Options) (redis.UniversalClient, error) {
	opt, err := redis.ParseFailoverURL(address)
	if err != nil {
		return nil, err
	}
	if opt.MasterName == "" {
		return nil, errors.New("a Sentinel URL needs ?master_name=NAME")
	}
	opt.Protocol = 2
	opt.DisableIdentity = true
	opt.ContextTimeoutEnabled = true
	opt.ReadTimeout = o.Timeout
	opt.DialerRetries = 1
	trust(opt.TLSConfig, o.RootCAs)
	master := redis.NewFailoverClient(opt)
	c.confirmWrites(master, o, sentinels{opt, master})
	return master, nil
}

func trust(config *tls.Config, roots *x509.CertPool) {
	if config != nil {
		config.RootCAs = roots
	}
}
