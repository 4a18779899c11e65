package web_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/internal/redistest"
	"github.com/punchcard-app/punchcard/internal/uploads"
)

func TestAPanicFailsOnlyTheUpload(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	o := redistest.Options()
	o.Now = func() time.Time {
		if broken.Load() {
			panic("a bug")
		}
		return time.Now()
	}
	upload, err := new(uploads.Desk).Take(redistest.Open(t, o), "mei", "a.csv", strings.NewReader("user,date\nada,2026-01-05\n"))
	if err != nil {
		t.Fatal(err)
	}
	read := func(ctx context.Context) { upload.Read(ctx, uploads.Options{}) }
	commit := func(ctx context.Context) { upload.Commit(ctx, upload.Status().Preview) }
	for i, step := range []struct {
		begin  func(context.Context)
		panics bool
	}{{read, true}, {read, false}, {commit, true}, {read, false}, {commit, false}} {
		broken.Store(step.panics)
		for step.begin(access.WithActor(t.Context(), "mei")); upload.Status().Busy(); {
			time.Sleep(time.Millisecond)
		}
		if err := upload.Status().Err; (err != nil) != step.panics {
			t.Fatalf("step %d: %v", i+1, err)
		}
	}
}
