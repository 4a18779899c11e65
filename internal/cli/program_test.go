package cli_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/punchcard-app/punchcard/internal/cli"
	"github.com/punchcard-app/punchcard/internal/localredis"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// The tests run the test binary itself as the punchcard program.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_PUNCHCARD") != "" {
		os.Exit(cli.Main())
	}
	redistest.Main(m)
}

const adminToken = "the-admin-token-of-the-tests"

// shell runs commands in a folder of their own, with none of the developer's PUNCHCARD_ variables.
type shell struct {
	t       *testing.T
	dir     string
	env     []string
	program string
}

func newShell(t *testing.T, env ...string) *shell {
	return &shell{t, t.TempDir(), append([]string{
		"RUN_AS_PUNCHCARD=1", "PATH=" + os.Getenv("PATH"), "PUNCHCARD_ADMIN_TOKEN=" + adminToken,
		"PUNCHCARD_LISTEN=127.0.0.1:0", "TZ=Pacific/Kiritimati", "GORACE=atexit_sleep_ms=0",
	}, env...), must(os.Executable())}
}

func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, s.env, localredis.Child()
	return cmd
}

// run returns the output of a command that has to succeed.
func (s *shell) run(input string, args ...string) string {
	s.t.Helper()
	cmd := s.command(args...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s%s", args, err, output, &stderr)
	}
	return string(output)
}

// fails checks that a command exits non-zero with the cause on standard error.
func (s *shell) fails(mentions, input string, args ...string) {
	s.t.Helper()
	cmd := s.command(args...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	if err := cmd.Run(); err == nil || !strings.Contains(stderr.String(), mentions) {
		s.t.Errorf("%v: %v, %q; want a failure that mentions %q", args, err, &stderr, mentions)
	}
}

// server is a running demo or serve command.
type server struct {
	t       *testing.T
	cmd     *exec.Cmd
	url     string
	lines   *bufio.Scanner
	printed string
	log     bytes.Buffer
	client  *http.Client
}

func (s *shell) start(args ...string) *server {
	s.t.Helper()
	p := &server{t: s.t, cmd: s.command(args...), client: &http.Client{Jar: must(cookiejar.New(nil)), Timeout: time.Minute}}
	p.lines, p.cmd.Stderr = bufio.NewScanner(must(p.cmd.StdoutPipe())), &p.log
	check(p.cmd.Start())
	s.t.Cleanup(p.stop)
	p.url = p.prints(`http://127\.0\.0\.1:\d+`)
	command := strings.Join(append(args, s.env...), " ")
	if !strings.Contains(command, "--redis") && !strings.Contains(command, "PUNCHCARD_REDIS=") {
		// A server starts while its private Redis still loads.
		eventually(s.t, "the private Redis", func() bool {
			status, _ := p.try("GET /readyz", "")
			return status == http.StatusOK
		})
	}
	return p
}

// prints waits for the server to print something that matches pattern, and returns that.
func (p *server) prints(pattern string) string {
	p.t.Helper()
	for {
		if found := regexp.MustCompile(pattern).FindString(p.printed); found != "" {
			return found
		}
		if !p.lines.Scan() {
			p.t.Fatalf("the server ended (%v) without printing %s:\n%s%s", p.cmd.Wait(), pattern, p.printed, &p.log)
		}
		p.printed += p.lines.Text() + "\n"
	}
}

func (p *server) stop() {
	if p.cmd.ProcessState == nil {
		check(p.cmd.Process.Signal(syscall.SIGTERM))
		if err := p.cmd.Wait(); err != nil {
			p.t.Errorf("stopping: %v\n%s", err, &p.log)
		}
	}
}

func (p *server) kill() {
	check(p.cmd.Process.Kill())
	_ = p.cmd.Wait()
}

// try sends "METHOD /path". Its status is 0 if no answer came.
func (p *server) try(route, body string, headers ...string) (status int, answer string) {
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequest(method, p.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+adminToken)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := p.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// ok returns the answer to a request that has to succeed.
func (p *server) ok(route, body string) string {
	p.t.Helper()
	status, answer := p.try(route, body)
	if status/100 != 2 {
		p.t.Fatalf("%s: %d %.400s", route, status, answer)
	}
	return answer
}

func get[T any](p *server, path string) (value T) {
	p.t.Helper()
	check(json.Unmarshal([]byte(p.ok("GET /api/v1/"+path, "")), &value))
	return value
}

// eventually waits for something that another process does in its own time.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s did not happen", what)
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}
