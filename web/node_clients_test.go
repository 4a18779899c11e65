package web_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// node runs the programs of testdata/clients, which use the libraries that real apps do.
type node struct {
	t   *testing.T
	dir string
}

func newNode(t *testing.T) node {
	redistest.Slow(t)
	modules := os.Getenv("PUNCHCARD_NODE_MODULES")
	_, missing := os.Stat(modules)
	redistest.Need(t, "the npm packages of .ci/run in PUNCHCARD_NODE_MODULES", missing)
	n := node{t, t.TempDir()}
	check(errors.Join(os.CopyFS(n.dir, os.DirFS("testdata/clients")), os.Symlink(modules, filepath.Join(n.dir, "node_modules"))))
	return n
}

func (n node) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(n.t.Context(), "node", args...)
	cmd.Dir = n.dir
	return cmd
}

func (n node) run(args ...string) string {
	n.t.Helper()
	output, err := n.command(args...).CombinedOutput()
	if err != nil {
		n.t.Fatalf("%s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

func TestSegmentsNodeLibraryLosesOnlyTheMessageThatIsTooLarge(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newSite(t)
	s.clock.Set(time.Now().Add(time.Minute).Format(time.RFC3339))
	same(t, "failures", n.run("segment.mjs", s.url, s.newKey(access.ScopeEvents)), "")
	same(t, "known users", must(s.Users.Count(ctx)), 14)
	s.expect("GET drops", "", 200, `{"drops":[{"cause":"segment_message","count":1}]}`)
}

func TestABrowserKeepsItsFlagsThroughAnOutage(t *testing.T) {
	t.Parallel()
	n, redis := newNode(t), redistest.Start(t)
	s := newSiteOn(t, bitstore.Options{URL: redis.URL(), Timeout: time.Second})
	s.expect("POST users/ada/checkins", "", 201, "")
	s.expect("PUT flags/keen", `{"enabled":true,"percent":100,"min_streak":1}`, 201, "")
	cmd := n.command("provider.mjs", s.url, s.newKey(access.ScopeEvaluate))
	refresh, values := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	var before, during bool
	must(fmt.Fscan(values, &before))
	redis.Signal(syscall.SIGSTOP)
	defer redis.Signal(syscall.SIGCONT)
	must(fmt.Fprintln(refresh, "another page"))
	must(fmt.Fscan(values, &during))
	check(errors.Join(refresh.Close(), cmd.Wait()))
	same(t, "the flag before and during the outage", []bool{before, during}, []bool{true, true})
}

func TestAGeneratedTypeScriptClientNeedsNoCasts(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newSite(t)
	check(os.WriteFile(filepath.Join(n.dir, "api.json"), []byte(s.call("GET openapi.json", "").body), 0o600))
	n.run("node_modules/openapi-typescript/bin/cli.js", "api.json", "--output", "api.d.ts")
	n.run("node_modules/typescript/bin/tsc", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", "calls.mts")
	same(t, "what the client read", n.run("calls.mjs", s.url, adminToken), "201 new 2 active,checkin,open\n")
}
