package conn

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// authority is whoever decides on failovers.
type authority interface {
	// replicas counts those that it could promote.
	replicas(ctx context.Context, long time.Duration) (listedReplicas, error)
	// names reports whether it still takes the node with a history for the master.
	names(ctx context.Context, history string) bool
}

type listedReplicas struct{ all, longAway int }

// nobody is the authority of a single address. Whatever is behind that address cannot be asked.
type nobody struct{}

func (nobody) replicas(context.Context, time.Duration) (listedReplicas, error) {
	return listedReplicas{}, nil
}

func (nobody) names(context.Context, string) bool { return true }

// clusterNode asks a master what it knows of its Cluster.
type clusterNode struct{ node *redis.Client }

func (c clusterNode) replicas(ctx context.Context, long time.Duration) (found listedReplicas, err error) {
	const flags, masterID, lastPong = 2, 3, 5 // the columns of CLUSTER NODES
	id, err := c.node.Do(ctx, "cluster", "myid").Text()
	if err != nil {
		return found, err
	}
	nodes, err := c.node.ClusterNodes(ctx).Result()
	for line := range strings.Lines(nodes) {
		columns := strings.Fields(line)
		if len(columns) <= lastPong || columns[masterID] != id || strings.Contains(columns[flags], "nofailover") {
			continue
		}
		found.all++
		heardAt, _ := strconv.ParseInt(columns[lastPong], 10, 64)
		if strings.Contains(columns[flags], "fail") && time.Since(time.UnixMilli(heardAt)) > long {
			found.longAway++
		}
	}
	return found, err
}

// A master that cannot reach most others says that the Cluster is down.
func (c clusterNode) names(ctx context.Context, _ string) bool {
	return strings.Contains(c.node.ClusterInfo(ctx).Val(), "cluster_state:ok")
}

// sentinels asks the Sentinels of a URL.
type sentinels struct {
	options *redis.FailoverOptions
	master  *redis.Client
}

// ask tries each Sentinel, until one gives a usable answer.
func (s sentinels) ask(question func(*redis.SentinelClient) error) (err error) {
	o := s.options
	timeout := o.ReadTimeout / 3 // a write waits for the answer, so a Sentinel that hangs must leave time for the next
	for _, address := range o.SentinelAddrs {
		sentinel := redis.NewSentinelClient(&redis.Options{
			Addr: address, Username: o.SentinelUsername, Password: o.SentinelPassword, TLSConfig: o.TLSConfig,
			Protocol: 2, DisableIdentity: true, ContextTimeoutEnabled: true, MaxRetries: -1, DialerRetries: 1,
			DialTimeout: timeout, ReadTimeout: timeout,
		})
		err = question(sentinel)
		_ = sentinel.Close()
		if err == nil {
			return nil
		}
	}
	return err
}

func (s sentinels) replicas(ctx context.Context, long time.Duration) (found listedReplicas, err error) {
	var listed []map[string]string
	err = s.ask(func(sentinel *redis.SentinelClient) (err error) {
		listed, err = sentinel.Replicas(ctx, s.options.MasterName).Result()
		return err
	})
	for _, replica := range listed {
		// A former master is listed at once, but has no master of its own until it has come back.
		if replica["master-host"] == "?" || replica["slave-priority"] == "0" {
			continue
		}
		found.all++
		if millis(replica["s-down-time"]) > long || millis(replica["master-link-down-time"]) > long {
			found.longAway++
		}
	}
	return found, err
}

func millis(text string) time.Duration {
	n, _ := strconv.Atoi(text) // 0 if the field is missing
	return time.Duration(n) * time.Millisecond
}

func (s sentinels) names(ctx context.Context, history string) bool {
	var named map[string]string
	err := s.ask(func(sentinel *redis.SentinelClient) (err error) {
		// A Sentinel that is cut off with the master would not know of a failover.
		if err := sentinel.CkQuorum(ctx, s.options.MasterName).Err(); err != nil {
			return err
		}
		named, err = sentinel.Master(ctx, s.options.MasterName).Result()
		return err
	})
	if err != nil {
		return false
	}
	node := ParseInfo(s.master.Info(ctx).Val())
	return named["flags"] == "master" && named["runid"] == node["run_id"] && node["master_replid"] == history
}
