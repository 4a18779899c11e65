package conn

import (
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// A script says in a line of its own that it writes nothing.
const readsOnlyLine = "\n--#reads only\n"

var readCommands = strings.Fields(`
	bitcount cluster config exists get getbit getrange hexists hget hgetall hlen hmget hscan hvals info lindex llen lrange
	memory mget scan strlen type xlen xrange
	zcard zcount zlexcount zrange zrangebylex zrangebyscore zrevrange zrevrangebylex zrevrangebyscore zscore`)

func mayWrite(cmd redis.Cmder) bool {
	switch cmd.Name() {
	case "evalsha":
		source, _ := sources.Load(cmd.Args()[1])
		return !strings.Contains(source.(string), readsOnlyLine)
	case "eval":
		return !strings.Contains(cmd.Args()[1].(string), readsOnlyLine)
	}
	return !slices.Contains(readCommands, cmd.Name())
}

// checkReadsOnly refuses commands that may write.
func checkReadsOnly(cmds []redis.Cmder) error {
	if slices.ContainsFunc(cmds, mayWrite) {
		return fault.New(fault.Forbidden, "store_read_only", "this store was opened for reading only")
	}
	return nil
}
