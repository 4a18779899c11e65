package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestAStoreThatMovesKeepsItsSpoolAndItsErasures(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	old, next := redistest.Start(t, "--appendonly", "yes", "--appendfsync", "always"), redistest.Start(t)
	s := newShell(t)
	p := s.start("serve", "--redis", old.URL(), "--timezone", aroundNoon(), "--shards", "2")
	p.ok("POST /api/v1/users/gone/checkins", "")
	old.Kill()
	contains(t, p.answer("POST /api/v1/users/ada/checkins"), "202")
	p.stop()

	old.Restart(t)
	respelled := old.URL() + "/0"
	p = s.start("serve", "--redis", respelled, "--backup-dir", "backups")
	eventually(t, "the spooled check-in", func() bool { return strings.HasPrefix(p.answer("GET /api/v1/users/ada"), "200") })
	eventually(t, "a backup", func() bool { return !strings.Contains(p.ok("GET /metrics", ""), "punchcard_backup_age_seconds +Inf") })
	p.ok("DELETE /api/v1/users/gone", "")
	p.stop()
	p = s.start("serve", "--redis", respelled)
	old.Kill()
	contains(t, p.answer("POST /api/v1/users/bob/checkins"), "202")
	p.stop()

	backup := must(filepath.Glob(filepath.Join(s.dir, "backups", "*.backup")))[0]
	beside := newShell(t, "PUNCHCARD_REDIS="+next.URL(), "PUNCHCARD_PREFIX=beside")
	beside.run("", "restore", backup)
	same(t, "the erased user is back with the journal beside", strings.Contains(beside.run("", "export"), "gone"), false)

	id := strings.Split(filepath.Base(must(filepath.Glob(filepath.Join(s.dir, "punchcard-data", "spool-*.db")))[0]), "-")[1]
	copied, elsewhere := s.copyOf(backup), []string{"--redis", next.URL(), "--prefix", "elsewhere"}
	s.fails("--moved-from "+id, "", append([]string{"restore", copied}, elsewhere...)...)
	s.fails("does not exist", "", append([]string{"restore", copied, "--moved-from", "123"}, elsewhere...)...)
	s.run("", append([]string{"restore", copied, "--moved-from", id}, elsewhere...)...)
	exported := s.run("", append([]string{"export"}, elsewhere...)...)
	same(t, "the erased user is back with the old journal", strings.Contains(exported, "gone"), false)

	s.run("", "restore", "--redis", next.URL(), "--data", "other", copied)
	contains(t, s.run("", "export", "--redis", next.URL()), "gone")
	s.fails("--moved-from "+id, "", "serve", "--redis", next.URL())
	s.fails("has no files", "", "serve", "--redis", next.URL(), "--moved-from", "123")
	p = s.start("serve", "--redis", next.URL(), "--moved-from", id)
	p.awaitReplay()
	same(t, "the points from the spool", get[checkin.User](p, "users/bob").Points, 10)
	eventually(t, "the erasure", func() bool { return strings.HasPrefix(p.answer("GET /api/v1/users/gone"), "404") })
}

func TestAnErasureOutlastsRedissOwnSnapshotAtANewAddress(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	server, s := redistest.Start(t), newShell(t)
	p := s.start("serve", "--redis", server.URL(), "--shards", "2")
	p.ok("POST /api/v1/users/gone/checkins", "")
	check(redistest.Client(t, server.URL()).Save(t.Context()).Err())
	p.ok("DELETE /api/v1/users/gone", "")
	p.stop()
	server.Kill()
	server.Restart(t)
	contains(t, s.run("", "export", "--redis", server.URL()), "gone")
	p = s.start("serve", "--redis", server.URL()+"/0")
	eventually(t, "the erasure", func() bool { return strings.HasPrefix(p.answer("GET /api/v1/users/gone"), "404") })
}

// copyOf returns a copy of a file, without what lies beside it.
func (s *shell) copyOf(path string) string {
	copied := filepath.Join(s.dir, "copy")
	check(os.WriteFile(copied, must(os.ReadFile(path)), 0o600))
	return copied
}
