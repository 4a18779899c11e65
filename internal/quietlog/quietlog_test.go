package quietlog

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFaultThatRepeatsIsLoggedOnceWithACount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		handler := New(slog.NewTextHandler(&out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey || a.Key == slog.LevelKey {
				return slog.Attr{}
			}
			return a
		}}), time.Minute)
		log := slog.New(handler)
		for n := range 100 {
			log.Error("write", "error", fmt.Sprint("full@", n))
		}
		log.Error("write", "error", "denied")
		time.Sleep(3 * time.Minute)
		log.Error("write", "error", "full@1")
		log.Error("write", "error", "full@2")
		handler.Flush()
		want := "msg=write error=full@0\nmsg=write error=denied\nmsg=write error=full@99 repeats=99\n" +
			"msg=write error=full@1\nmsg=write error=full@2 repeats=1\n"
		if out.String() != want {
			t.Errorf("got:\n%s", &out)
		}
	})
}
