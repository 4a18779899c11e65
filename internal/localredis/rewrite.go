package localredis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/internal/files"
)

const (
	// With this, an erasure that nobody was told of leaves the file within a day, even if one rewrite is cut short.
	rewriteEvery = 10 * time.Hour
	leastRest    = 5 * time.Second
	// A rewrite forks Redis, so a store with many erasures rests this many times as long as the last one took.
	restPerRewrite = 20
)

// Rewriter has the private Redis write its append-only file anew, as that holds every command with an erased ID.
type Rewriter struct {
	dir       string
	restUntil time.Time
}

// NewRewriter returns that of a data folder. One goroutine uses it at a time.
func NewRewriter(dir string) *Rewriter { return &Rewriter{dir: dir} }

// stamp is a file that was written when the last rewrite ended.
func (r *Rewriter) stamp() string { return filepath.Join(r.dir, "redis.rewritten") }

// MakeDue asks for a rewrite soon. That outlasts a restart.
func (r *Rewriter) MakeDue() error { return os.RemoveAll(r.stamp()) }

// RunIfDue returns when the rewrite has ended, or when ctx does.
func (r *Rewriter) RunIfDue(ctx context.Context) error {
	began := time.Now()
	if began.Before(r.restUntil) || began.Sub(files.ChangedAt(r.stamp())) < rewriteEvery {
		return nil
	}
	dir, err := filepath.Abs(r.dir)
	if err != nil {
		return err
	}
	socket, err := socketPath(dir)
	if err != nil {
		return err
	}
	if !isIdle(persistence(socket)) { // a rewrite that is under way may be from before the erasure
		return nil
	}
	err = r.rewrite(ctx, socket)
	r.restUntil = time.Now().Add(max(leastRest, restPerRewrite*time.Since(began)))
	if err != nil {
		return err
	}
	return os.WriteFile(r.stamp(), nil, 0o600)
}

func (r *Rewriter) rewrite(ctx context.Context, socket string) error {
	// A Redis that was killed in a rewrite has left a copy of its data.
	abandoned, _ := files.Starting(filepath.Join(r.dir, "temp-rewriteaof-"))
	for _, path := range abandoned {
		_ = os.Remove(path) // the next rewrite tries again
	}
	if reply, err := say(socket, "BGREWRITEAOF", time.Minute); !strings.HasPrefix(reply, "+") {
		return errors.Join(fmt.Errorf("the private Redis did not rewrite its append-only file: %q", reply), err)
	}
	for ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
		info := persistence(socket)
		if info != "" && !isIdle(info) {
			continue
		}
		if !strings.Contains(info, "aof_last_bgrewrite_status:ok") {
			return errors.New("the private Redis failed to rewrite its append-only file; see redis.log")
		}
		return nil
	}
	return ctx.Err()
}

func isIdle(info string) bool {
	return strings.Contains(info, "\nloading:0") &&
		strings.Contains(info, "aof_rewrite_in_progress:0") &&
		strings.Contains(info, "aof_rewrite_scheduled:0")
}

// persistence returns that section of INFO, or nothing if Redis does not answer.
func persistence(socket string) string {
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	_, _ = io.WriteString(conn, "INFO persistence\r\nQUIT\r\n")
	info, _ := io.ReadAll(conn)
	return string(info)
}
