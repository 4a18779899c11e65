package released_test

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	redistest.Main(m)
}

var ctx = context.Background()

// fixture is a folder of what one release wrote.
type fixture string

const (
	format1 fixture = "testdata/format1"
	format2 fixture = "testdata/format2"
	format3 fixture = "testdata/format3"
	// format2Upgrading is the store of format1, half way through its upgrade. It has no spool.
	format2Upgrading fixture = "testdata/format2-upgrading"
	// format3Upgrading is the store of format2, half way through its upgrade. It has no spool and no backup.
	format3Upgrading fixture = "testdata/format3-upgrading"
	// format3Journal is a small store with its journal, and a backup from before the journal's last lines.
	format3Journal fixture = "testdata/format3-journal"
)

// formats are the fixtures of all releases, oldest first.
var formats = []fixture{format1, format2, format3}

func eachFormat(t *testing.T, test func(*testing.T, fixture)) {
	redistest.Slow(t) // an upgrade waits for some seconds
	each(t, formats, test)
}

func each(t *testing.T, fixtures []fixture, test func(*testing.T, fixture)) {
	t.Parallel()
	for _, f := range fixtures {
		t.Run(filepath.Base(string(f)), func(t *testing.T) {
			t.Parallel()
			test(t, f)
		})
	}
}

func (f fixture) path(name string) string { return filepath.Join(string(f), name) }

func readLines[T any](f fixture, name string) (values []T) {
	for line := range bytes.Lines(must(os.ReadFile(f.path(name)))) {
		var value T
		check(json.Unmarshal(line, &value))
		values = append(values, value)
	}
	if len(values) == 0 {
		panic(f.path(name) + " is empty")
	}
	return values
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
