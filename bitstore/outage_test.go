package bitstore_test

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestWritesThroughAScriptFlush(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	server := redistest.Start(t)
	Same(t, "failures", writeThrough(t, server.URL(), func(*traffic) {
		Check(redistest.Client(t, server.URL()).ScriptFlush(ctx).Err())
	}), 0)
}

func TestWritesThroughAKilledAHungAndAFullRedis(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	server := redistest.Start(t, "--appendonly", "yes", "--appendfsync", "always")
	maxMemory := func(bytes string) func() {
		return func() { Check(redistest.Client(t, server.URL()).ConfigSet(ctx, "maxmemory", bytes).Err()) }
	}
	writeThrough(t, server.URL(), func(load *traffic) {
		for _, outage := range []struct{ begin, end func() }{
			{server.Kill, func() { server.Restart(t) }},
			{func() { server.Signal(syscall.SIGSTOP) }, func() { server.Signal(syscall.SIGCONT) }},
			{maxMemory("1"), maxMemory("0")},
		} {
			outage.begin()
			before := load.failures.Load()
			Eventually(t, "failures", func() bool { return load.failures.Load() > before+10 })
			outage.end()
			load.await(20)
		}
	})
}

func TestWritesWhoseRepliesAreLost(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
	writeThrough(t, proxy.URL(), func(*traffic) {
		markers := []string{
			"order", "freeze", "program-records:late", "program-records:frozen", ":codes:", ":pack:", ":reminded:", "flag-history",
			":moves", ":other-ids", ":blocked", ":received", "prize-holds:coupon", "prize-known-codes", "flag-request", ":paid-to-groups",
		}
		for lost, marker := range markers {
			proxy.LoseNextReplyTo(marker)
			Eventually(t, "a lost reply to "+marker, func() bool { return proxy.Lost() > lost })
		}
	})
}

// Each write loses Redis after its first round trip, then after its second, and so on, until it is acknowledged.
func TestEveryWriteIsRefusedInAnOutageAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	direct, proxied, proxy := ShardsWithProxy(t, writingBegins, 2)
	healthy, failing := prepareWrites(direct, 1), newWriter(proxied)
	for _, w := range slices.Concat(writesOfUser(1), writesOfStaff(1), writesOfJobs) {
		for spared := 0; ; spared++ {
			Check(failing.Ping(ctx))
			proxy.CutOffAfter(spared)
			err := w.do(failing)
			proxy.Refuse("", "")
			if err == nil {
				Same(t, w.name+" is acknowledged without Redis", spared == 0, false)
				break
			}
			what := fmt.Sprintf("%s after %d round trips (%v)", w.name, spared, err)
			Same(t, what, fault.CodeOf(err), fault.Unavailable)
			Same(t, what+" takes longer with each try", spared > 200, false)
			Same(t, "check of "+what, slices.DeleteFunc(Must(healthy.Maintenance.Check(ctx)).First, w.mayLeave), nil)
			healthy.Clock.Advance(jobs.UsualTerm + time.Second)
		}
	}
	healthy.hasEachWriteOnce(1, 1)
}

// mayLeave reports whether a finding of a check is of work that a job, or the write's repeat, will finish.
func (w write) mayLeave(finding string) bool {
	if strings.Contains(w.name, "block") && strings.Contains(finding, "the board") { // a block takes effect with its first step
		return true
	}
	return strings.Contains(finding, "the link or merge") && strings.HasSuffix(finding, "is not finished")
}

func sameEpoch(nodes []redis.UniversalClient) bool {
	epochs := map[string]bool{}
	for _, node := range nodes {
		epochs[regexp.MustCompile(`cluster_current_epoch:\d+`).FindString(Must(node.ClusterInfo(ctx).Result()))] = true
	}
	return len(epochs) == 1
}

// moveKeys moves some of a slot's keys in one command, as redis-cli does, and returns how many.
func moveKeys(source redis.UniversalClient, slot int, host, port string) int {
	keys := Must(source.ClusterGetKeysInSlot(ctx, slot, 10).Result())
	command := []any{"migrate", host, port, "", 0, 10_000, "keys"}
	for _, key := range keys {
		command = append(command, key)
	}
	if len(keys) > 0 {
		Check(source.Do(ctx, command...).Err())
	}
	return len(keys)
}

func TestWritesThroughAResharding(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	var nodes []redis.UniversalClient
	for _, node := range cluster.Nodes {
		nodes = append(nodes, redistest.Client(t, node.URL()))
	}
	Same(t, "failures", writeThrough(t, cluster.URL(), func(*traffic) {
		for _, tag := range []string{"meta", "0", "1", "2", "3", "4", "5", "6", "7"} {
			// A node that takes a slot before it has heard of the last move can lose it again, and then no node serves it.
			Eventually(t, "agreement on the last move", func() bool { return sameEpoch(nodes) })
			slot := int(Must(nodes[0].ClusterKeySlot(ctx, tag).Result()))
			from := (slot*3 + 2) / 16384
			source, target := nodes[from], nodes[(from+1)%3]
			host, port, _ := net.SplitHostPort(cluster.Nodes[(from+1)%3].Addr)
			sourceID, targetID := Must(source.Do(ctx, "cluster", "myid").Text()), Must(target.Do(ctx, "cluster", "myid").Text())
			Check(target.Do(ctx, "cluster", "setslot", slot, "importing", sourceID).Err())
			Check(source.Do(ctx, "cluster", "setslot", slot, "migrating", targetID).Err())
			for moved := 1; moved > 0; time.Sleep(40 * time.Millisecond) { // so that writes meet a slot that is half moved
				moved = moveKeys(source, slot, host, port)
			}
			Check(target.Do(ctx, "cluster", "setslot", slot, "node", targetID).Err())
			Check(source.Do(ctx, "cluster", "setslot", slot, "node", targetID).Err())
		}
	}), 0)
}
