package cli_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func (p *server) answer(route string) string {
	status, body := p.try(route, "")
	return fmt.Sprint(status, " ", body)
}

func (p *server) awaitReplay() {
	eventually(p.t, "the replay", func() bool { return strings.Contains(p.answer("GET /metrics"), "punchcard_spooled_requests 0") })
}

func TestAServerNeverReplacesALostStoreUnlessItIsTold(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	redis, zone := redistest.Start(t), aroundNoon()
	s := newShell(t, "PUNCHCARD_REDIS="+redis.URL())
	p := s.start("serve", "--timezone", zone, "--shards", "2")
	p.ok("POST /api/v1/users/ada/checkins", "")
	s.run("", "backup", "file")
	loseAll := func() {
		redis.Kill()
		redis.Restart(t)
	}
	waits := func(cause string) {
		eventually(t, "the cause", func() bool { return strings.Contains(p.answer("GET /readyz"), cause) })
		contains(t, p.answer("GET /readyz"), "503", "punchcard restore", "--new-store")
		contains(t, p.answer("POST /api/v1/users/ada/checkins"), "202")
		contains(t, p.answer("POST /api/v1/users/bob/checkins"), "202")
	}
	loseAll()
	waits("store_lost")
	p.stop()
	p = s.start("serve")
	waits("store_lost")
	s.fails("has lost the store", "user,date\neve,2026-01-05\n", "import", "-")
	s.run("", "restore", "file")
	p.awaitReplay()
	same(t, "points", []int{get[checkin.User](p, "users/ada").Points, get[checkin.User](p, "users/bob").Points}, []int{10, 10})
	p.stop()
	contains(t, p.log.String(), "has lost the store")

	loseAll()
	newShell(t, s.env...).start("serve", "--timezone", zone, "--shards", "2").stop() // it has another --data
	p = s.start("serve")
	waits("store_replaced")
	p.stop()

	loseAll()
	p = s.start("serve", "--new-store")
	contains(t, p.prints("counts days in .*"), zone)
	p.awaitReplay()
	p.stop()
	same(t, "the points in the new store", get[checkin.User](s.start("serve"), "users/bob").Points, 10)
}

func TestThePrivateRedisHasADailyBackupAndForgetsAnErasedID(t *testing.T) {
	t.Parallel()
	s := newPrivateStore(t)
	data := filepath.Join(s.dir, "punchcard-data")
	p := s.start("serve")
	eventually(t, "a backup", func() bool { return !strings.Contains(p.ok("GET /metrics", ""), "punchcard_backup_age_seconds +Inf") })
	contains(t, p.ok("GET /api/v1/storage", ""), `"last_backup":"`)
	restored := newShell(t)
	restored.run("", "restore", must(filepath.Glob(filepath.Join(data, "backups", "pc-*.backup")))[0])
	contains(t, restored.run("", "export"), "ada,2025-01-05")

	const id = "gone@example.com"
	filesWithID := func() (paths []string) {
		_ = filepath.WalkDir(data, func(path string, _ fs.DirEntry, _ error) error {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(id)) {
				paths = append(paths, path)
			}
			return nil
		})
		return paths
	}
	p.ok("PUT /api/v1/flags/f", `{"enabled":true,"percent":0,"allow":["`+id+`"]}`)
	p.ok("POST /api/v1/users/"+id+"/checkins", "")
	same(t, "the ID is on disk", len(filesWithID()) > 0, true)
	p.ok("DELETE /api/v1/users/"+id, "")
	eventually(t, "the end of the ID", func() bool { return filesWithID() == nil })
}
