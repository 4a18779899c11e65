package bitstore_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

const failoverTimeout = 3 * time.Second

func eachTopology(t *testing.T, test func(*testing.T, *redistest.Pair)) {
	topologies := map[string]func(testing.TB) *redistest.Pair{
		"Sentinel": redistest.StartSentinelPair,
		"Cluster":  redistest.StartClusterPair,
	}
	for name, start := range topologies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func TestAPlannedFailoverLosesNothing(t *testing.T) {
	t.Parallel()
	eachTopology(t, func(t *testing.T, pair *redistest.Pair) {
		writeWithin(t, pair.URL, failoverTimeout, func(load *traffic) {
			pair.FailOver()
			pair.AwaitPromotion()
			// The old master goes on for a while, and has all that is compared until the store has left it.
			pair.Replica.Await(t, "cmdstat_evalsha", "info", "commandstats")
			load.await(10)
		})
	})
}

func TestAKilledMasterLosesNothingAndUpkeepGoesOn(t *testing.T) {
	t.Parallel()
	eachTopology(t, func(t *testing.T, pair *redistest.Pair) {
		load := writeWithin(t, pair.URL, failoverTimeout, func(*traffic) {
			pair.Master.Kill()
			pair.AwaitPromotion()
		})
		fresh := &World{T: t, Store: load.SecondServer()}
		Same(t, "users in a backup", Must(Restored(t, AnyShards(), fresh.Backup()).Users.Count(ctx)),
			int(load.users.Load())+len(regulars))
		Same(t, "check", Must(fresh.Maintenance.Check(ctx)), upkeep.Findings{})
		Same(t, "replicas", Must(load.Maintenance.Health(ctx)).Replication, upkeep.Replication{})
	})
}

func TestAReplicaThatWasCutOffIsPromotedWithAllThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	eachTopology(t, func(t *testing.T, pair *redistest.Pair) {
		writeWithin(t, pair.URL, failoverTimeout, func(load *traffic) {
			failures, done := load.failures.Load(), load.done.Load()
			pair.Cut()
			Eventually(t, "failures, or writes", func() bool { return load.failures.Load() > failures+10 || load.done.Load() > done+20 })
			pair.Master.Kill()
			pair.AwaitPromotion()
		})
	})
}

func TestAServerThatStartsWhileAReplicaIsCutOffWaitsForIt(t *testing.T) {
	t.Parallel()
	eachTopology(t, func(t *testing.T, pair *redistest.Pair) {
		o := bitstore.Options{URL: pair.URL, Shards: 1, Timeout: failoverTimeout, ReplicaPatience: 2 * time.Second}
		redistest.Open(t, o)
		pair.Cut()
		store := redistest.Open(t, o)
		change := func() error { return store.UpdateSettings(ctx, func(s *bitstore.Settings) { s.DailyPoints = 7 }) }
		Refused(t, change(), fault.Unavailable, "not confirmed")
		Eventually(t, "the end of its patience", func() bool { return change() == nil })
		Same(t, "replicas", store.Maintenance.Replication(ctx), upkeep.Replication{Away: 1})
	})
}

func TestARepeatThatFindsItsWorkDoneIsConfirmedToo(t *testing.T) {
	t.Parallel()
	pair := redistest.StartPair(t)
	open := func() *bitstore.Store {
		clock := redistest.NewClock("2026-01-05T09:00:00Z")
		store := redistest.Open(t, bitstore.Options{URL: pair.URL, Shards: 1, Timeout: time.Second, Now: clock.Now})
		Must(store.Checkins.CheckIn(ctx, checkin.Checkin{User: "ada"})) // so that it knows the replica
		return store
	}
	writes := map[string]func(*bitstore.Store) error{
		"a check-in": func(s *bitstore.Store) error { return ErrOf(s.Checkins.CheckIn(ctx, checkin.Checkin{User: "bob"})) },
		"a spend": func(s *bitstore.Store) error {
			return ErrOf(s.Points.Transfer(ctx, wallet.Transfer{User: "ada", ID: "order", Points: -3}))
		},
		"a correction": func(s *bitstore.Store) error {
			correction := streak.Correction{User: "ada", Kind: streak.Adjusted, Points: 100, Reason: "goodwill", ID: "case 7"}
			return ErrOf(s.Checkins.Correct(ctx, correction))
		},
		"a setting": func(s *bitstore.Store) error {
			return s.UpdateSettings(ctx, func(s *bitstore.Settings) { s.MakeupDays = 5 })
		},
	}
	// Each write goes to a server that has not noticed the cut, so that it reaches the master.
	servers := map[string][2]*bitstore.Store{}
	for name := range writes {
		servers[name] = [2]*bitstore.Store{open(), open()}
	}
	last := open()
	pair.Cut()
	for name, write := range writes {
		for _, server := range servers[name] {
			Same(t, name, fault.Explain(cmp.Or(write(server), errors.New("none"))).ID, "write_unconfirmed")
		}
	}
	pair.Mend()
	for _, write := range writes {
		Eventually(t, "a confirmed repeat", func() bool { return write(last) == nil })
	}
	Same(t, "points", []int{Must(last.Users.Get(ctx, "ada")).Points, Must(last.Users.Get(ctx, "bob")).Points}, []int{10 - 3 + 100, 10})
}

// A repeat cannot know whether the replica has what its first try wrote.
func TestNoRepeatIsAcknowledgedWithoutTheReplica(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	pair, clock := redistest.StartPair(t), redistest.NewClock(writingBegins)
	open := func(timeout time.Duration) *World {
		o := bitstore.Options{URL: pair.URL, Shards: 1, Timeout: timeout, Now: clock.Now}
		return &World{T: t, Clock: clock, Options: o, Store: redistest.Open(t, o)}
	}
	first := prepareWrites(open(time.Minute), 1)
	writes := slices.Concat(writesOfUser(1), writesOfStaff(1))
	// Each repeat goes to a server that has not noticed the cut, so that it reaches the master.
	var servers []writer
	for _, w := range writes {
		Check(w.do(first))
		server := newWriter(open(time.Second))
		for _, s := range []*bitstore.Store{server.Store, server.lastSummer} {
			Check(s.UpdateSettings(ctx, func(*bitstore.Settings) {})) // so that it knows the replica
		}
		servers = append(servers, server)
	}
	pair.Cut()
	var repeats sync.WaitGroup
	for i, w := range writes {
		repeats.Go(func() {
			if err := w.do(servers[i]); fault.CodeOf(err) != fault.Unavailable {
				t.Errorf("%s: %v", w.name, err)
			}
		})
	}
	repeats.Wait()
	pair.Mend() // or each server waits for the replica when it is closed
}

func TestNoShardUsesANameOrAValueThatAFailoverCouldLose(t *testing.T) {
	t.Parallel()
	pair := redistest.StartClusterPair(t)
	o := bitstore.Options{URL: pair.URL, Shards: 8, Timeout: time.Second}
	Check(ErrOf2(redistest.Open(t, o).Properties.Declare(ctx, activity.Property{Name: "city"})))
	writes := map[string]func(s *bitstore.Store, user string) error{
		"a name": func(s *bitstore.Store, user string) error {
			return s.Activity.Track(ctx, activity.Event{User: user, Name: "buy"})
		},
		"a zone": func(s *bitstore.Store, user string) error {
			return ErrOf(s.Checkins.CheckIn(ctx, checkin.Checkin{User: user, TimeZone: "Asia/Tokyo"}))
		},
		"a value": func(s *bitstore.Store, user string) error {
			profiles := []activity.Profile{{User: user, Values: map[string]string{"city": "Oslo"}}}
			return ErrOf(s.Activity.Collect(ctx, activity.Batch{Profiles: profiles}, time.Time{}))
		},
	}
	pair.Cut()
	for name, write := range writes {
		Same(t, name, fault.CodeOf(write(redistest.Open(t, o), "first")), fault.Unavailable)
		other := redistest.Open(t, o)
		for user := range 8 { // most are on masters that have no replica
			Same(t, name, fault.CodeOf(write(other, fmt.Sprint(user))), fault.Unavailable)
		}
	}
}

func TestAReplicaThatStaysAwayIsGivenUpUntilItIsBack(t *testing.T) {
	t.Parallel()
	pair := redistest.StartPair(t)
	store := redistest.Open(t, bitstore.Options{URL: pair.URL, Shards: 1, Timeout: time.Second, ReplicaPatience: 2 * time.Second})
	checkIn := func(user string) error { return ErrOf(store.Checkins.CheckIn(ctx, checkin.Checkin{User: user})) }
	health := func() string {
		h := Must(store.Maintenance.Health(ctx))
		var ids []string
		for _, fault := range h.Faults {
			ids = append(ids, fault.ID)
		}
		return fmt.Sprint(h.Replication, ids)
	}
	Check(checkIn("ada"))
	pair.Cut()
	Refused(t, checkIn("bob"), fault.Unavailable, "not confirmed")
	Refused(t, checkIn("eve"), fault.Unavailable, "not confirmed")
	// Reads go on, and known trouble stops writes before they are sent.
	Refused(t, ErrOf(store.Users.Get(ctx, "eve")), fault.NotFound, "never")
	Same(t, "at first", health(), "{1 0 1} [persistence_off replica_stalled]")
	Eventually(t, "the end of its patience", func() bool { return checkIn("eve") == nil })
	Same(t, "later", health(), "{0 1 0} [persistence_off replica_away]")
	pair.Mend()
	Eventually(t, "its return", func() bool { return checkIn("zoe") == nil && health() == "{1 0 0} [persistence_off]" })
}

func TestARedisWithoutReplicasIsNeverWaitedFor(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	Must(redistest.Open(t, bitstore.Options{URL: server.URL()}).Checkins.CheckIn(ctx, checkin.Checkin{User: "ada"}))
	stats := server.Await(t, "cmdstat_evalsha", "info", "commandstats")
	Same(t, "WAIT was sent", strings.Contains(stats, "cmdstat_wait"), false)
}
