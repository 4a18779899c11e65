package released_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// open puts a fixture's keys into Redis, and serves them with a copy of its spool.
func (f fixture) open(t *testing.T) *server {
	o := emptyStore()
	writeKeys(t, o, readLines[rawKey](f, "keys.jsonl"))
	return newServer(t, o, f.copyOfSpool(t))
}

func (f fixture) copyOfSpool(t *testing.T) string {
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS(f.path("spool"))))
	return dir
}

// emptyStore leaves the number of shards to the fixture.
func emptyStore() bitstore.Options {
	o := redistest.Options()
	o.Shards = 0
	return o
}

func (s *server) passesCheck() {
	s.t.Helper()
	if found := must(s.Maintenance.Check(ctx)); found.Count > 0 {
		s.t.Errorf("check found %+v", found)
	}
}

func TestReleasedKeysGiveTheReleasedAnswers(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		s := f.open(t)
		f.isAnsweredBy(s, "reads.jsonl")
		s.passesCheck()
	})
}

func TestReleasedKeysGiveTheReleasedAnswersOncePacked(t *testing.T) {
	redistest.Slow(t)
	t.Parallel()
	s := format1.open(t)
	if upgrade := must(s.Maintenance.Health(ctx)).Upgrade; upgrade == nil || upgrade.ShardsDone != 0 {
		t.Errorf("before packing, the upgrade is %+v", upgrade)
	}
	check(s.Maintenance.Pack(ctx))
	if upgrade := must(s.Maintenance.Health(ctx)).Upgrade; upgrade != nil {
		t.Errorf("after packing, the upgrade is %+v", upgrade)
	}
	format1.isAnsweredBy(s, "reads.jsonl")
	s.passesCheck()
}

func TestOpeningReleasedKeysForReadingChangesNothing(t *testing.T) {
	o := emptyStore()
	writeKeys(t, o, readLines[rawKey](format1, "keys.jsonl"))
	before := readKeys(t, o)
	o.ReadOnly, o.Now = true, redistest.NewClock(frozenAt).Now
	s := &server{Store: redistest.Open(t, o), t: t}
	s.passesCheck()
	var file bytes.Buffer
	check(s.Maintenance.Backup(ctx, &file))
	if diff := cmp.Diff(before, readKeys(t, o)); diff != "" || !strings.HasPrefix(file.String(), "punchcard backup 1\n") {
		t.Errorf("the backup begins with %.20q, and the keys changed so:\n%s", &file, diff)
	}
}

func TestAReleasedStoreKeepsItsExposureForEver(t *testing.T) {
	redistest.Slow(t)
	t.Parallel()
	s := format1.open(t)
	stored := func() int { return must(s.Flags.PreviewExposureLimit(ctx, 35)) }
	s.clock.Advance(400 * 24 * time.Hour)
	before := stored()
	check(errors.Join(s.Maintenance.Pack(ctx), s.Maintenance.Expire(ctx)))
	if limit := must(s.Flags.ExposureLimit(ctx)); before == 0 || stored() != before || limit != 0 {
		t.Errorf("%d of %d user-days of exposure are left, and the limit is %d", stored(), before, limit)
	}
}

func TestAReleasedSpoolReplaysAndReleasedWritesStillWork(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		asFound, packed := f.open(t), f.open(t)
		check(packed.Maintenance.Pack(ctx))
		for _, s := range []*server{asFound, packed} {
			s.replaySpool()
			f.isAnsweredBy(s, "writes.jsonl")
			s.passesCheck()
		}
	})
}

func TestAReleasedSpoolStartsAServerWithoutRedis(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		f.isAnsweredBy(newServer(t, nowhere(), f.copyOfSpool(t)), "outage.jsonl")
	})
}

func nowhere() bitstore.Options {
	return bitstore.Options{URL: "redis://127.0.0.1:" + redistest.FreePort() + "?max_retries=-1"}
}

func (s *server) deliverRewards() []wallet.Grant {
	s.clock.Advance(time.Hour)
	received := make(chan wallet.Grant, 1000)
	for more := 1; more > 0; {
		more = must(s.Webhooks.Deliver(ctx, func(_ context.Context, _ wallet.Webhook, g wallet.Grant) error {
			received <- g
			return nil
		}))
	}
	close(received)
	var grants []wallet.Grant
	for g := range received {
		grants = append(grants, g)
	}
	slices.SortFunc(grants, func(a, b wallet.Grant) int { return strings.Compare(a.ID, b.ID) })
	return grants
}

func TestReleasedRewardsAreDelivered(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		if diff := cmp.Diff(readLines[wallet.Grant](f, "rewards.jsonl"), f.open(t).deliverRewards()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestReleasedRemindersAreDelivered(t *testing.T) {
	each(t, formats[1:], func(t *testing.T, f fixture) {
		if diff := cmp.Diff(readLines[string](f, "reminders.jsonl"), f.open(t).deliverReminders()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestReleasedMessagesKeepTheirIDsAndBodies(t *testing.T) {
	each(t, formats[2:], func(t *testing.T, f fixture) {
		got := parse(must(json.Marshal(f.open(t).deliverMessages())))
		want := parse(must(json.Marshal(readLines[message](f, "messages.jsonl"))))
		if fault := difference("messages", got, want); fault != "" {
			t.Error(fault)
		}
	})
}

func TestReleasedKeysSurviveABackup(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		var file bytes.Buffer
		check(f.open(t).Maintenance.Backup(ctx, &file))
		f.isAnsweredAfterRestoring(t, file.Bytes())
	})
}

func TestAReleasedBackupIsRestored(t *testing.T) {
	each(t, append([]fixture{format2Upgrading}, formats[1:]...), func(t *testing.T, f fixture) {
		f.isAnsweredAfterRestoring(t, must(os.ReadFile(f.path("backup"))))
	})
}

func TestAHalfUpgradedStoreGivesTheReleasedAnswers(t *testing.T) {
	each(t, []fixture{format2Upgrading, format3Upgrading}, func(t *testing.T, f fixture) {
		o := emptyStore()
		writeKeys(t, o, readLines[rawKey](f, "keys.jsonl"))
		s := newServer(t, o, t.TempDir())
		f.isAnsweredBy(s, "reads.jsonl")
		s.passesCheck()

		s.clock.Advance(time.Minute) // until the lease of the interrupted job has run out
		check(s.Maintenance.Pack(ctx))
		s.clock.Set(frozenAt)
		if upgrade := must(s.Maintenance.Health(ctx)).Upgrade; upgrade != nil {
			t.Errorf("after packing, the upgrade is %+v", upgrade)
		}
		f.isAnsweredBy(s, "reads.jsonl")
		s.passesCheck()
	})
}

func (f fixture) isAnsweredAfterRestoring(t *testing.T, backup []byte) {
	o := emptyStore()
	o.Now = redistest.NewClock(frozenAt).Now
	check(bitstore.Restore(ctx, o, bytes.NewReader(backup), int64(len(backup))))
	s := newServer(t, o, t.TempDir())
	for _, want := range readLines[exchange](f, "reads.jsonl") {
		// A backup leaves out presence, drops, flags' apps and the webhook's last failure, and a restore adds to the audit log.
		isMentioned := func(word string) bool { return strings.Contains(want.Request, word) }
		if !slices.ContainsFunc([]string{"presence", "online", "drops", "/apps", "webhook", "audit"}, isMentioned) {
			s.compare(s.sendAsToday(want), want)
		}
	}
	s.passesCheck()
}

// message is what the webhook gets: its webhook-id, and its body.
type message struct {
	ID   string          `json:"id"`
	Body json.RawMessage `json:"body"`
}

// deliverMessages returns what both queues hold.
func (s *server) deliverMessages() (messages []message) {
	s.clock.Advance(time.Minute)
	var mu sync.Mutex
	post := func(_ context.Context, _ wallet.Webhook, m wallet.Message) error {
		mu.Lock()
		defer mu.Unlock()
		messages = append(messages, message{ID: m.ID, Body: must(json.Marshal(m))})
		return nil
	}
	for more := 1; more > 0; {
		more = must(s.Webhooks.DeliverRewards(ctx, post)) + must(s.Webhooks.DeliverReminders(ctx, post))
	}
	slices.SortFunc(messages, func(a, b message) int { return strings.Compare(a.ID, b.ID) })
	return messages
}

// deliverReminders returns what the queue holds, as JSON.
func (s *server) deliverReminders() (messages []string) {
	s.clock.Advance(time.Minute)
	var mu sync.Mutex
	for more := 1; more > 0; {
		more = must(s.Webhooks.DeliverReminders(ctx, func(_ context.Context, _ wallet.Webhook, m wallet.Message) error {
			mu.Lock()
			defer mu.Unlock()
			messages = append(messages, m.Type+" "+string(m.Data))
			return nil
		}))
	}
	return slices.Sorted(slices.Values(messages))
}

func TestAStoreOfFormat2OrLaterIsReadWholeWithoutAnUpgrade(t *testing.T) {
	each(t, formats[1:], func(t *testing.T, f fixture) {
		o := emptyStore()
		writeKeys(t, o, readLines[rawKey](f, "keys.jsonl"))
		before := readKeys(t, o)
		o.ReadOnly = true
		o.Now = redistest.NewClock(frozenAt).Now
		s := &server{Store: redistest.Open(t, o), t: t}
		s.passesCheck()
		var file bytes.Buffer
		check(s.Maintenance.Backup(ctx, &file))
		header := fmt.Sprintf("punchcard backup %d\n", slices.Index(formats, f)+1)
		if diff := cmp.Diff(before, readKeys(t, o)); diff != "" || !strings.HasPrefix(file.String(), header) {
			t.Errorf("the backup begins with %.20q, and the keys changed so:\n%s", &file, diff)
		}
		f.isAnsweredAfterRestoring(t, file.Bytes())

		upgraded := f.open(t)
		var ids []string
		check(must(s.Audiences.Select(ctx, rule.Rule{Op: activity.OpKnown})).Each(ctx, func(some []string) error {
			ids = append(ids, some...)
			return nil
		}))
		if diff := cmp.Diff(must(upgraded.Users.GetAll(ctx, ids)), must(s.Users.GetAll(ctx, ids))); diff != "" {
			t.Errorf("the users differ from those of the upgraded store:\n%s", diff)
		}
		if diff := cmp.Diff(must(upgraded.Programs.List(ctx)), must(s.Programs.List(ctx))); diff != "" {
			t.Errorf("the programs differ from those of the upgraded store:\n%s", diff)
		}
	})
}

func TestAnUpgradeLeavesNoKeyOfFormat2(t *testing.T) {
	t.Parallel()
	o := emptyStore()
	writeKeys(t, o, readLines[rawKey](format2, "keys.jsonl"))
	ofFormat2 := func() []string {
		isOld := regexp.MustCompile(`\}:(program-)?(ranks|rank-log|zones|wide-zones)\b`).MatchString
		return slices.DeleteFunc(redistest.Keys(t, o), func(key string) bool { return !isOld(key) })
	}
	before := ofFormat2()
	s := newServer(t, o, t.TempDir())
	s.clock.Advance(time.Minute) // until the lease of any job has run out
	check(s.Maintenance.Pack(ctx))
	if left := ofFormat2(); len(before) == 0 || len(left) > 0 {
		t.Errorf("of %d keys, these are left: %v", len(before), left)
	}
}
