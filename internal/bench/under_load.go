package bench

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/internal/localredis"
)

// underLoad checks users in a thousand times a second: alone, and then beside reports, an export and an import.
func (l *lab) underLoad(ctx context.Context, o bitstore.Options) error {
	return with(ctx, o, func(store *bitstore.Store) error {
		var user atomic.Int64
		p99 := func(beside func() error) (time.Duration, error) {
			return p99Beside(beside, func() error {
				_, err := store.Checkins.CheckIn(ctx, checkin.Checkin{User: userID(int(user.Add(1)) % l.users)})
				return err
			})
		}
		idle, err := p99(func() error { return nil })
		if err != nil {
			return err
		}
		if err := l.watchCommands(ctx); err != nil {
			return err
		}
		busy, err := p99(func() error { return l.heavyWork(ctx, o) })
		if err != nil {
			return err
		}
		l.row("Check-in p99 beside reports, and idle", ms(busy), ms(idle), ratio(busy, idle), "")
		return l.slowest(ctx)
	})
}

func (l *lab) heavyWork(ctx context.Context, o bitstore.Options) error {
	return with(ctx, o, func(store *bitstore.Store) error {
		streaks := report.Query{Filter: &rule.Rule{Op: checkin.OpStreak, Min: 2}}
		if _, err := store.Reports.Retention(ctx, report.RetentionQuery{}); err != nil {
			return err
		}
		if _, err := store.Reports.Trailing(ctx, report.Query{}); err != nil {
			return err
		}
		if _, err := store.Reports.Lifecycle(ctx, streaks); err != nil {
			return err
		}
		if _, err := store.Reports.Stickiness(ctx, report.Query{}); err != nil {
			return err
		}
		rows, err := store.Activity.Export(ctx, activity.Export{Event: activity.ActiveEvent, From: store.Today()})
		if err != nil {
			return err
		}
		if err := rows(func(string, civil.Day) error { return nil }); err != nil {
			return err
		}
		return load(ctx, store, l.users/100, func(_ int, did func(string, int)) {
			for daysAgo := range 10 {
				did(activity.CheckinEvent, daysAgo)
			}
		})
	})
}

// watchCommands begins the log that slowest reads.
func (l *lab) watchCommands(ctx context.Context) error {
	if err := l.redis.ConfigSet(ctx, "slowlog-log-slower-than", "500").Err(); err != nil {
		return err
	}
	if err := l.redis.ConfigSet(ctx, "slowlog-max-len", "1000000").Err(); err != nil {
		return err
	}
	return l.redis.Do(ctx, "slowlog", "reset").Err()
}

func (l *lab) slowest(ctx context.Context) error {
	entries, err := l.redis.SlowLogGet(ctx, -1).Result()
	if err != nil {
		return err
	}
	var slowest time.Duration
	past, name := 0, "none"
	for _, entry := range entries {
		if entry.Duration > slowest {
			slowest = entry.Duration
			name = entry.Args[0]
		}
		if entry.Duration > 5*time.Millisecond {
			past++
		}
	}
	l.row(fmt.Sprintf("Slowest command meanwhile (%s; %d over 5 ms)", name, past), ms(slowest), "", 0, "≤ 5 ms")
	return nil
}

// serverMemory runs a real server with its default cache, warms that, and exports every user.
func (l *lab) serverMemory(ctx context.Context, o bitstore.Options) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	data, err := os.MkdirTemp("", "punchcard-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)
	cmd := exec.CommandContext(ctx, program, "serve", "--data", data, "--listen", "127.0.0.1:0",
		"--redis", o.URL, "--prefix", o.Prefix, "--spool-mb", "0")
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PUNCHCARD_") })
	cmd.Env = append(cmd.Env, "PUNCHCARD_ADMIN_TOKEN="+adminToken)
	cmd.SysProcAttr = localredis.Child()
	printed, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer cmd.Wait()         //nolint:errcheck // it is killed
	defer cmd.Process.Kill() //nolint:errcheck // it may have ended
	line, _ := bufio.NewReader(printed).ReadString('\n')
	api := regexp.MustCompile(`http://[\d.:]+`).FindString(line) + "/api/v1/"
	for _, report := range []string{"retention", "retention?event=rare", "retention?event=checkin"} {
		if _, err := fetch(ctx, http.DefaultClient, http.MethodGet, api+"reports/"+report, adminToken, ""); err != nil {
			return err
		}
	}
	users, err := fetch(ctx, http.DefaultClient, http.MethodPost, api+"members.csv", adminToken, `{"rule":{"op":"known"}}`)
	if err != nil {
		return err
	}
	peak := "not known" // outside Linux
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	if m := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); m != nil {
		kB, _ := strconv.Atoi(string(m[1]))
		peak = fmt.Sprint(kB>>10, " MB")
	}
	l.row(fmt.Sprintf("The server's peak, exporting %d users", strings.Count(users, "\n")-1), peak, "", 0, "≤ 512 MB")
	return nil
}
