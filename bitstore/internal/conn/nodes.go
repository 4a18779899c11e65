package conn

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// EachMaster visits every master, one at a time.
func (c *Client) EachMaster(ctx context.Context, visit func(node *Client) error) error {
	if !c.clustered {
		return visit(c)
	}
	nodes, err := c.masters(ctx)
	if err != nil {
		return classify(ctx, err)
	}
	for _, node := range nodes {
		if err := visit(&Client{link: &link{redis: node, timeout: c.timeout, clustered: true}}); err != nil {
			return err
		}
	}
	return nil
}

// The numbers below this one, as keys, fall into all slots of a Cluster.
const keysForAllSlots = 109_758

// masters returns the nodes that serve a slot. The driver's own list also has the masters that have failed and been replaced.
func (c *Client) masters(ctx context.Context) (nodes []*redis.Client, err error) {
	cluster, isCluster := c.redis.(*redis.ClusterClient)
	if !isCluster {
		return []*redis.Client{c.redis.(*redis.Client)}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var listed atomic.Int64
	err = cluster.ForEachMaster(ctx, func(context.Context, *redis.Client) error { // which also reads the slots again
		listed.Add(1)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for n := 0; n < keysForAllSlots && len(nodes) < int(listed.Load()); n++ {
		node, err := cluster.MasterForKey(ctx, strconv.Itoa(n))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	return nodes, nil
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
	err := c.Pipe(ctx, func(p redis.Pipeliner) { info = p.ClusterInfo(ctx) })
	isCluster := err == nil && severalMasters.MatchString(info.Val())
	if !isCluster {
		return nil
	}
	scheme := "redis"
	if single.Options().TLSConfig != nil {
		scheme = "rediss"
	}
	return fault.Input("redis", "redis_is_cluster",
		"this Redis is one node of a Cluster; use the URL %s+cluster://%s, with the same credentials", scheme, single.Options().Addr)
}
