package conn

import (
	"context"
	"regexp"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// EachMaster visits every master, one at a time.
func (c *Client) EachMaster(ctx context.Context, visit func(node *Client) error) error {
	cluster, ok := c.redis.(*redis.ClusterClient)
	if !ok {
		return visit(c)
	}
	var mu sync.Mutex
	var nodes []*Client
	err := cluster.ForEachMaster(ctx, func(_ context.Context, node *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		nodes = append(nodes, &Client{link: &link{redis: node, timeout: c.timeout, clustered: true}})
		return nil
	})
	if err != nil {
		return classify(ctx, err)
	}
	for _, node := range nodes {
		if err := visit(node); err != nil {
			return err
		}
	}
	return nil
}

// Scan visits the keys that match a glob, some at a time and possibly twice. It reads the whole key space,
// so it is for commands, never for requests.
func (c *Client) Scan(ctx context.Context, glob string, visit func(keys []string) error) error {
	return c.EachMaster(ctx, func(node *Client) error {
		for cursor := uint64(0); ; {
			var page *redis.ScanCmd
			if err := node.Pipe(ctx, func(p redis.Pipeliner) { page = p.Scan(ctx, cursor, glob, 1000) }); err != nil {
				return err
			}
			keys, next := page.Val()
			if err := visit(keys); err != nil || next == 0 {
				return err
			}
			cursor = next
		}
	})
}

var severalMasters = regexp.MustCompile(`cluster_size:([2-9]|\d\d)`)

// CheckTopology fails if the client takes one node of a Cluster for a whole Redis, which works for some keys only.
// Any other trouble is left for the next call to find.
func (c *Client) CheckTopology(ctx context.Context) error {
	single, ok := c.redis.(*redis.Client)
	if !ok {
		return nil
	}
	var info *redis.StringCmd
	if err := c.Pipe(ctx, func(p redis.Pipeliner) { info = p.ClusterInfo(ctx) }); err == nil && severalMasters.MatchString(info.Val()) {
		scheme := "redis"
		if single.Options().TLSConfig != nil {
			scheme = "rediss"
		}
		return fault.Input("redis", "redis_is_cluster", "this Redis is one node of a Cluster; use the URL %s+cluster://%s, with the same credentials", scheme, single.Options().Addr)
	}
	return nil
}
