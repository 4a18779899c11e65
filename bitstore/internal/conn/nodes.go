package conn

import (
	"context"
	"sync"

	"github.com/redis/go-redis/v9"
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
