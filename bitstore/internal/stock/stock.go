// Package stock counts the prizes of the catalogue, and keeps their codes and winners.
//
// The stock is in another slot than the user. So a prize is held first, then the user's reward is committed, and then the hold
// is confirmed. A job settles the holds of a server that died in between. A win's ID follows from its user, so however often
// a reward is tried, it holds one prize.
package stock

import (
	"context"
	"embed"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Prize is an entry of the catalogue.
type Prize struct {
	Key         string `json:"key" required:"false" readOnly:"true" doc:"As milestones name it."`
	Name        string `json:"name" required:"false" doc:"The key by default."`
	ChineseName string `json:"name_zh,omitempty" doc:"For pages in Chinese."`
	Stock       *int   `json:"stock,omitempty" doc:"How many there are in all, with those that were given. Any number if it is left out."`
	DailyStock  int    `json:"daily_stock,omitempty" doc:"The most on one day of the store's zone."`
	ElsePoints  int    `json:"else_points,omitempty" doc:"Paid in its place when it has run out."`
	LowAt       int    `json:"low_at,omitempty" doc:"Staff get an alert when so few are left. A tenth of the stock by default."`
	HasCodes    bool   `json:"has_codes,omitempty" readOnly:"true" doc:"Each winner gets one, and the codes are the stock."`
}

// Section has the catalogue, by key.
var Section = &config.Section[Prize]{Name: "prize", Cached: true}

// Kinds are the package's keys.
var Kinds keyspace.Kinds

// None is a sorted set, so that a backup reads them all at one moment.
var (
	// The latest day on which one was taken, and how many were on that day.
	countsKey = addKind("prize-counts", keyspace.Hash, keyspace.HoldsNoUser)
	// Each win's code, a line break and its JSON, by its ID. It has those that are only held too.
	winsKey = addKind("prize-wins", keyspace.Hash, keyspace.EraseByID(forgetWinner))
	// The IDs of the confirmed wins, in order.
	winnersKey = addKind("prize-winners", keyspace.List, keyspace.HoldsNoUser)
	// The wins that are not confirmed, by their ID.
	holdsKey = addKind("prize-holds", keyspace.Hash, keyspace.HoldsNoUser)
	// The codes that are left, and all that were ever added.
	codesKey      = addKind("prize-codes", keyspace.List, keyspace.HoldsNoUser)
	knownCodesKey = addKind("prize-known-codes", keyspace.Hash, keyspace.HoldsNoUser)
)

func addKind(name string, t keyspace.Type, erase keyspace.Erasure) *keyspace.Kind {
	return Kinds.Add(keyspace.Kind{
		Name: name, Meta: true, Type: t, List: keyspace.PerEntry(Section), Backup: keyspace.Copied, Erase: erase,
		Usage: keyspace.CountedAs("Prizes"),
	})
}

//go:embed lua
var luaFiles embed.FS

var scripts = conn.LoadScripts(luaFiles)

// Level is a prize with what is left of it.
type Level struct {
	Prize
	Given     int  `json:"given"`
	Left      *int `json:"left,omitempty" doc:"Missing if there is no limit."`
	LeftToday *int `json:"left_today,omitempty" doc:"Missing if there is no limit, in all or by day."`
	Codes     int  `json:"codes,omitempty" doc:"How many were added."`
}

// IsLow reports whether staff should add more.
func (l Level) IsLow() bool {
	if l.Left == nil || l.Given == 0 {
		return false
	}
	if l.LowAt > 0 {
		return *l.Left <= l.LowAt
	}
	return *l.Left*10 <= *l.Left+l.Given
}

// Levels returns those of some keys that are in the catalogue, in order.
func Levels(ctx context.Context, meta *keyspace.Shard, c *config.Config, today civil.Day, keys []string) ([]Level, error) {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !Section.Has(c, key) })
	levels := make([]Level, len(keys))
	if len(keys) == 0 {
		return levels, nil
	}
	reads := make([]func() Level, len(keys))
	err := meta.DB.Share(ctx, func(p redis.Pipeliner) {
		for i, key := range keys {
			prize, _ := Section.Get(c, key)
			reads[i] = prize.queueLevel(ctx, p, meta, today)
		}
	})
	if err != nil {
		return nil, err
	}
	for i, read := range reads {
		levels[i] = read()
	}
	return levels, nil
}

func (prize Prize) queueLevel(ctx context.Context, p redis.Pipeliner, meta *keyspace.Shard, today civil.Day) func() Level {
	taken, given := p.HLen(ctx, winsKey.Named(meta, prize.Key)), p.LLen(ctx, winnersKey.Named(meta, prize.Key))
	codes, known := p.LLen(ctx, codesKey.Named(meta, prize.Key)), p.HLen(ctx, knownCodesKey.Named(meta, prize.Key))
	counts := p.HGetAll(ctx, countsKey.Named(meta, prize.Key))
	return func() Level {
		l := Level{Prize: prize, Given: int(given.Val()), Codes: int(known.Val())}
		if prize.Stock != nil {
			l.Left = atMost(nil, *prize.Stock-int(taken.Val()))
		}
		if prize.HasCodes {
			l.Left = atMost(l.Left, int(codes.Val()))
		}
		l.LeftToday = l.Left
		onDay, _ := strconv.Atoi(counts.Val()["on_day"]) // a script wrote both
		if day, _ := strconv.Atoi(counts.Val()["day"]); civil.Day(day) < today {
			onDay = 0
		}
		if prize.DailyStock > 0 {
			l.LeftToday = atMost(l.Left, prize.DailyStock-onDay)
		}
		return l
	}
}

// atMost takes nil for no limit.
func atMost(limit *int, n int) *int {
	if limit != nil {
		n = min(n, *limit)
	}
	return new(max(n, 0))
}

var addCodesScript = scripts.Script("add_codes")

const codesPerScript = 200

// AddCodes takes distinct codes, and returns how many the prize has never had. It leaves out those that are spent.
func AddCodes(ctx context.Context, meta *keyspace.Shard, prize string, codes []string) (added int, err error) {
	codes, err = withoutSpent(ctx, meta, codes)
	if err != nil {
		return 0, err
	}
	keys, token := []string{knownCodesKey.Named(meta, prize), codesKey.Named(meta, prize)}, codec.NewToken()
	for chunk := range slices.Chunk(codes, codesPerScript) {
		args := []any{token}
		for _, code := range chunk {
			args = append(args, code)
		}
		n, err := meta.DB.Run(ctx, addCodesScript, keys, args...).Int()
		if err != nil {
			return added, err
		}
		added += n
	}
	return added, nil
}

// HasAnyCode reports whether a prize has ever had one of some codes.
func HasAnyCode(ctx context.Context, meta *keyspace.Shard, prize string, codes []string) (bool, error) {
	for chunk := range slices.Chunk(codes, conn.ItemsPerRead) {
		var found *redis.SliceCmd
		if err := meta.DB.Pipe(ctx,
			func(p redis.Pipeliner) { found = p.HMGet(ctx, knownCodesKey.Named(meta, prize), chunk...) }); err != nil {
			return false, err
		}
		if slices.ContainsFunc(found.Val(), func(token any) bool { return token != nil }) {
			return true, nil
		}
	}
	return false, nil
}

var removeCodesScript = scripts.Script("remove_codes")

// RemoveCodes takes away those that nobody has won.
func RemoveCodes(ctx context.Context, meta *keyspace.Shard, prize string) (removed int, err error) {
	keys := []string{knownCodesKey.Named(meta, prize), codesKey.Named(meta, prize)}
	for {
		n, err := meta.DB.Run(ctx, removeCodesScript, keys, codesPerScript).Int()
		removed += n
		if err != nil || n < codesPerScript {
			return removed, err
		}
	}
}

// Drop deletes a prize's codes and winners. The codes that were won are spent from then on.
func Drop(ctx context.Context, meta *keyspace.Shard, prize string) error {
	// This comes first, so that no more are won.
	if err := meta.DB.Pipe(ctx, func(p redis.Pipeliner) { p.Unlink(ctx, codesKey.Named(meta, prize)) }); err != nil {
		return err
	}
	if err := spendWon(ctx, meta, prize); err != nil {
		return err
	}
	return meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for _, kind := range []*keyspace.Kind{countsKey, winsKey, winnersKey, holdsKey, knownCodesKey} {
			p.Unlink(ctx, kind.Named(meta, prize))
		}
	})
}
