package bitstore_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestAPanicInASharedPipelineFailsOnlyItsCaller(t *testing.T) {
	o := redistest.Options()
	if strings.HasPrefix(o.URL, "redis+cluster") {
		t.Skip("on a Cluster each caller fills its own pipeline")
	}
	db, err := conn.Dial(conn.Options{URL: o.URL, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for range 3 { // more than there are goroutines to lose
		if err := db.Share(t.Context(), func(redis.Pipeliner) { panic("a bug") }); !strings.Contains(fmt.Sprint(err), "panic: a bug") {
			t.Errorf("got %v", err)
		}
	}
	if err := db.Share(t.Context(), func(p redis.Pipeliner) { p.Ping(t.Context()) }); err != nil {
		t.Error(err)
	}
}
