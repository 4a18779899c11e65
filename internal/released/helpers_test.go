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

const format1, format2 fixture = "testdata/format1", "testdata/format2"

func eachFormat(t *testing.T, test func(*testing.T, fixture)) {
	redistest.Slow(t) // an upgrade waits for some seconds
	t.Parallel()
	for _, f := range []fixture{format1, format2} {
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
	return values
}

func writeLines[T any](f fixture, name string, values []T) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		check(encoder.Encode(value))
	}
	check(os.WriteFile(f.path(name), text.Bytes(), 0o600))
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
