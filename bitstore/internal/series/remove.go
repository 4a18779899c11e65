package series

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

var (
	dropScript       = Lua.Script("drop")
	eraseDaysScript  = Lua.Script("erase_days")
	eraseFirstScript = Lua.Script("erase_first")
)

const daysPerRemoval = 400

func (n Name) drop(ctx context.Context, sh *keyspace.Shard, days []civil.Day, wholeSeries bool) (gone bool, err error) {
	keys, args := []string{n.index(sh), n.firsts(sh)}, []any{wholeSeries}
	for _, day := range days {
		keys, args = append(keys, n.bits(sh, day)), append(args, int(day))
	}
	return sh.DB.Run(ctx, dropScript, keys, args...).Bool()
}

// DropDays deletes up to some hundreds of days. First days stay.
func (n Name) DropDays(ctx context.Context, sh *keyspace.Shard, days []civil.Day) error {
	_, err := n.drop(ctx, sh, days, false)
	return err
}

// Drop deletes a whole series from a shard, with the days that are written meanwhile.
func (n Name) Drop(ctx context.Context, sh *keyspace.Shard) error {
	for {
		days, err := n.Days(ctx, sh, calendar.AllDays)
		if err != nil {
			return err
		}
		if gone, err := n.drop(ctx, sh, days[:min(len(days), daysPerRemoval)], true); gone || err != nil {
			return err
		}
	}
}

func eraseDays(ctx context.Context, v keyspace.View, bitmaps []keyspace.Key, offset int) error {
	var calls []conn.Call
	var last Name
	for _, key := range bitmaps { // a series' days are listed together
		name, day := parseDaySuffix(key.Suffix)
		if name != last || len(calls[len(calls)-1].Keys) > daysPerRemoval {
			last = name
			calls = append(calls, conn.Call{Script: eraseDaysScript, Keys: []string{name.index(v.Shard)}, Args: []any{offset, codec.NewToken()}})
		}
		call := &calls[len(calls)-1]
		call.Keys, call.Args = append(call.Keys, key.Name), append(call.Args, int(day))
	}
	_, err := v.DB.RunAll(ctx, calls)
	return err
}

func eraseFirstDays(ctx context.Context, v keyspace.View, firsts []keyspace.Key, offset int) error {
	var calls []conn.Call
	for _, key := range firsts {
		if _, isEvent := Name(key.Suffix).Event(); isEvent {
			calls = append(calls, conn.Call{Script: eraseFirstScript, Keys: []string{Name(key.Suffix).index(v.Shard), key.Name}, Args: []any{offset, codec.NewToken()}})
		}
	}
	_, err := v.DB.RunAll(ctx, calls)
	return err
}
