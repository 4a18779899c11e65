package conn_test

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestReadsKeepTheirOrderAndWritesRunOnceBesideAResentScript(t *testing.T) {
	ctx, client := t.Context(), Must(conn.Dial(conn.Options{URL: redistest.Start(t).URL(), Timeout: time.Minute}))
	defer client.Close()
	var stats *redis.StringCmd
	Check(client.Pipe(ctx, func(p redis.Pipeliner) {
		conn.NewScript("\n--#reads only\nreturn 1").Queue(ctx, p, nil)
		stats = p.Info(ctx, "commandstats")
	}))
	Same(t, "the later read saw the script's run", strings.Contains(stats.Val(), "cmdstat_eval:calls=1,"), true)

	Check(client.Pipe(ctx, func(p redis.Pipeliner) {
		conn.NewScript("\n--#reads only\nreturn 2").Queue(ctx, p, nil)
		p.Incr(ctx, "runs")
	}))
	Same(t, "the runs of a write", string(Must(client.Get(ctx, "runs"))), "1")
}
