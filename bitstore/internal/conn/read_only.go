package conn

import (
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// A script says in a line of its own that it writes nothing.
const readsOnlyLine = "\n--#reads only\n"

var readCommands = strings.Fields(`bitcount cluster config exists get getbit getrange hexists hget hgetall hlen hmget hscan hvals info lindex llen lrange
	memory mget scan strlen type xlen xrange zcard zcount zrange zrangebylex zrangebyscore zrevrange zrevrangebylex zrevrangebyscore zscore`)

// checkReadsOnly refuses commands that may write.
func checkReadsOnly(cmds []redis.Cmder) error {
	for _, cmd := range cmds {
		if cmd.Name() == "evalsha" {
			if source, _ := sources.Load(cmd.Args()[1]); strings.Contains(source.(string), readsOnlyLine) {
				continue
			}
		}
		if !slices.Contains(readCommands, cmd.Name()) {
			return fault.New(fault.Forbidden, "store_read_only", "this store was opened for reading only")
		}
	}
	return nil
}
