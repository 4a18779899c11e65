package localredis

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// dataFiles are what Redis keeps in its folder: the first from version 7, the second before.
var dataFiles = []string{"appendonlydir", "appendonly.aof", "dump.rdb", "redis.log"}

// closeFilesToOthers mends files that were made without a strict umask. They hold every ID and password hash.
func (p *private) closeFilesToOthers() error {
	for _, name := range dataFiles {
		err := filepath.WalkDir(filepath.Join(p.dir, name), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			} else if entry.IsDir() {
				return os.Chmod(path, 0o700)
			}
			return os.Chmod(path, 0o600)
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) { // another user may own it
			return err
		}
	}
	return nil
}

var (
	logsDamage = regexp.MustCompile(`(?i).*(check-aof|bad file format|unexpected end of file|reading the append only|` +
		`RDB (base|preamble)|AOF manifest|Internal error in RDB).*`)
	logsAFile = regexp.MustCompile(`appendonly\.aof[\w.]*\w`)
)

// explainDamage returns what to do if the log, from an offset on, says that Redis could not load its data.
func (p *private) explainDamage(logFile string, from int64) error {
	log, _ := os.ReadFile(logFile) // without a log there is nothing to explain
	complaints := logsDamage.FindAll(log[min(from, int64(len(log))):], -1)
	if complaints == nil {
		return nil
	}
	damaged := cmp.Or(string(logsAFile.Find(bytes.Join(complaints, []byte("\n")))), "appendonly.aof")
	folder, toFix := p.dir, "appendonly.aof"
	if _, err := os.Stat(filepath.Join(p.dir, "appendonlydir")); err == nil {
		folder = filepath.Join(p.dir, "appendonlydir")
		toFix = "appendonly.aof.manifest"
	}
	program, _ := Program() // it has just run
	checker := strings.Replace(filepath.Base(program), "-server", "-check-aof", 1)
	return fmt.Errorf("the private Redis cannot load %s, which is damaged (see %s). Copy %s to a safe place. "+
		"Then restore a backup into a new --data, or keep all that was written before the damage with: %s --fix %q",
		filepath.Join(folder, damaged), logFile, p.dir, checker, filepath.Join(folder, toFix))
}
