package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/internal/localredis"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func newPrivateStore(t *testing.T) *shell {
	redistest.Slow(t)
	redistest.NeedReal(t)
	s := newShell(t)
	check(os.Mkdir(filepath.Join(s.dir, "punchcard-data"), 0o755))
	s.run("user,date\nada,2025-01-05\n", "import", "-")
	return s
}

func (s *shell) appendOnlyFile() string {
	data := filepath.Join(s.dir, "punchcard-data")
	return append(must(filepath.Glob(filepath.Join(data, "appendonlydir", "*.incr.aof"))), filepath.Join(data, "appendonly.aof"))[0]
}

func TestThePrivateRedisKeepsItsFilesFromOthers(t *testing.T) {
	t.Parallel()
	s := newPrivateStore(t)
	same(t, "the mode of a new file", must(os.Stat(s.appendOnlyFile())).Mode(), 0o600)
	check(os.Chmod(s.appendOnlyFile(), 0o644))
	s.run("", "check")
	same(t, "the mode of an old file", must(os.Stat(s.appendOnlyFile())).Mode(), 0o600)
}

func TestAFullPrivateRedisStopsAnImportThatCanBeCompleted(t *testing.T) {
	t.Parallel()
	s, rows := newPrivateStore(t), strings.Builder{}
	for n := range 100_000 {
		fmt.Fprintf(&rows, "user-%d,2025-01-05\n", n)
	}
	s.fails("Redis is full", rows.String(), "import", "-", "--redis-max-mb", "3")
	s.fails("run the same command again", rows.String(), "import", "-", "--redis-max-mb", "3")
	s.run(rows.String(), "import", "-")
	s.run("", "check")
	p := s.start("serve")
	same(t, "a limit by default", strings.Contains(p.ok("GET /api/v1/storage", ""), `"max_bytes":0`), false)
}

func TestADamagedFileOfThePrivateRedisIsNamedWithItsCure(t *testing.T) {
	t.Parallel()
	s := newPrivateStore(t)
	file := s.appendOnlyFile()
	check(os.WriteFile(file, append(must(os.ReadFile(file)), "damage\r\n*1\r\n$4\r\nPING\r\n"...), 0o600))
	output, _ := s.command("check").CombinedOutput()
	contains(t, string(output), file+", which is damaged")
	_, cure, _ := strings.Cut(string(output), "damage with: ")
	check(exec.Command("sh", "-c", "echo y | "+cure).Run())
	contains(t, s.run("", "export"), "ada,2025-01-05")
}

func TestRequestsAreAnsweredWhileThePrivateRedisLoads(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		ranBefore bool
		status    int
	}{"with a spool that remembers the store": {true, 202}, "without one": {false, 503}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newPrivateStore(t)
			if c.ranBefore {
				s.start("serve").stop()
			}
			// With this delay, the commands take Redis some seconds to load.
			commands := strings.Repeat("*2\r\n$3\r\nDEL\r\n$1\r\nx\r\n", 40_000)
			check(os.WriteFile(s.appendOnlyFile(), append(must(os.ReadFile(s.appendOnlyFile())), commands...), 0o600))
			slow := fmt.Sprintf("#!/bin/sh\nexec %s \"$@\" --key-load-delay 100\n", must(localredis.Program()))
			check(os.WriteFile(filepath.Join(s.dir, "redis-server"), []byte(slow), 0o700))
			address := "127.0.0.1:" + redistest.FreePort()
			s.env = append(s.env, "PATH="+s.dir, "PUNCHCARD_LISTEN="+address)
			p := &server{t: t, cmd: s.command("serve"), url: "http://" + address, client: http.DefaultClient}
			check(p.cmd.Start())
			defer p.stop()
			var answers []int
			eventually(t, "a check-in", func() bool {
				status, answer := p.try("POST /api/v1/users/early/checkins", "")
				if status == http.StatusServiceUnavailable {
					contains(t, fmt.Sprint(answer), "redis_unavailable")
				}
				answers = append(answers, status)
				return status == 200 || status == 201
			})
			if !slices.Contains(answers, c.status) {
				t.Errorf("the answers were %v, without %d", slices.Compact(answers), c.status)
			}
		})
	}
}
