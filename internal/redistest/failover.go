package redistest

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// Pair is a master and its one replica, under something that promotes the replica when the master fails.
type Pair struct {
	URL             string // for a store
	Master, Replica *Process
	// FailOver begins a planned failover.
	FailOver func()
	t        testing.TB
}

// failsAfter is the milliseconds after which a master that does not answer is replaced.
const failsAfter = "1500"

// StartSentinelPair runs a pair under one Sentinel until the test ends.
func StartSentinelPair(t testing.TB) *Pair {
	t.Helper()
	p := StartPair(t)
	host, port, _ := net.SplitHostPort(p.Master.Addr)
	config := fmt.Sprintf("sentinel monitor main %s %s 1\nsentinel down-after-milliseconds main %s\n", host, port, failsAfter)
	sentinel := StartSentinel(t, config)
	sentinel.Await(t, "master-link-status ok", "sentinel", "replicas", "main")
	p.URL = "redis+sentinel://" + sentinel.Addr + "?master_name=main"
	p.FailOver = func() { sentinel.Await(t, "OK", "sentinel", "failover", "main") }
	return p
}

// StartPair runs a master and a replica that nothing promotes, until the test ends.
func StartPair(t testing.TB) *Pair {
	t.Helper()
	Slow(t)
	master := Start(t, "--repl-diskless-sync-delay", "0")
	host, port, _ := net.SplitHostPort(master.Addr)
	replica := Start(t, "--replicaof", host, port, "--repl-diskless-sync-delay", "0")
	awaitStream(t, master, replica)
	return &Pair{URL: master.URL(), Master: master, Replica: replica, t: t}
}

// StartClusterPair runs a Cluster in which the master of a store's config has a replica, until the test ends.
func StartClusterPair(t testing.TB) *Pair {
	t.Helper()
	c, bus := StartCluster(t), FreePort()
	replica := Start(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-replica-validity-factor", "0")
	slot := Client(t, c.Nodes[0].URL()).ClusterKeySlot(t.Context(), "meta").Val()
	master := c.Nodes[(slot*3+2)/slots]
	host, port, _ := net.SplitHostPort(replica.Addr)
	for _, node := range c.Nodes {
		node.Await(t, "OK", "config", "set", "repl-diskless-sync-delay", "0")
		node.Await(t, "OK", "cluster", "meet", host, port, bus)
	}
	masterID := master.Await(t, "", "cluster", "myid")
	replica.Await(t, "OK", "cluster", "replicate", masterID)
	awaitStream(t, master, replica)
	for _, node := range append([]*Process{replica}, c.Nodes...) {
		node.Await(t, "OK", "config", "set", "cluster-node-timeout", failsAfter)
		node.Await(t, "slave "+masterID, "cluster", "nodes")
		node.Await(t, "cluster_state:ok", "cluster", "info")
	}
	url := c.URL() + "?addr=" + c.Nodes[1].Addr + "&addr=" + c.Nodes[2].Addr
	return &Pair{URL: url, Master: master, Replica: replica, t: t, FailOver: func() { replica.Await(t, "OK", "cluster", "failover") }}
}

// awaitStream returns once writes reach a new replica, which can be a second after it is listed as online.
func awaitStream(t testing.TB, master, replica *Process) {
	t.Helper()
	replica.Await(t, "master_link_status:up", "info", "replication")
	master.Await(t, "OK", "set", "{meta}streaming", 1)
	replica.Await(t, "1", "dbsize")
	master.Await(t, "1", "del", "{meta}streaming")
}

// Cut stops replication, while both go on answering everyone else.
func (p *Pair) Cut() {
	p.Replica.Await(p.t, "OK", "config", "set", "masterauth", "a wrong password")
	p.Master.Await(p.t, "", "client", "kill", "type", "replica")
}

// Mend ends what [Pair.Cut] began.
func (p *Pair) Mend() {
	p.Replica.Await(p.t, "OK", "config", "set", "masterauth", "")
	p.Master.Await(p.t, "state=online", "info", "replication")
}

// AwaitPromotion returns when the replica is a master.
func (p *Pair) AwaitPromotion() { p.Replica.Await(p.t, "role:master", "info", "replication") }

// Await sends a command until its reply has some text, and returns that reply.
func (p *Process) Await(t testing.TB, text string, command ...any) string {
	t.Helper()
	client := redis.NewClient(&redis.Options{Addr: p.Addr, Protocol: 2})
	defer client.Close()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		reply, err := client.Do(t.Context(), command...).Result()
		if err == nil && strings.Contains(fmt.Sprint(reply), text) {
			return fmt.Sprint(reply)
		}
		if time.Now().After(deadline) {
			t.Fatalf("%v never gave %q: %v, %v", command, text, reply, err)
		}
	}
}
