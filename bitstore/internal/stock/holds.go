package stock

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

var (
	holdScript    = scripts.Script("hold")
	confirmScript = scripts.Script("confirm")
	freeScript    = scripts.Script("free")
)

// hold says when a win was last tried. Its JSON is a stored format.
type hold struct {
	At    time.Time `json:"at"`
	Token string    `json:"token"`
}

func holdKeys(meta *keyspace.Shard, prize string) []string {
	return []string{countsKey.Named(meta, prize), winsKey.Named(meta, prize), codesKey.Named(meta, prize), holdsKey.Named(meta, prize)}
}

// Hold sets one of the prize aside for a win, whose time is in the store's zone. It reports false if none is left.
func (prize Prize) Hold(ctx context.Context, meta *keyspace.Shard, id string, facts Facts) (w Win, isHeld bool, err error) {
	stock := -1
	if prize.Stock != nil {
		stock = *prize.Stock
	}
	stored, err := meta.DB.RunShared(ctx, holdScript, holdKeys(meta, prize.Key), id, codec.Encode(facts),
		codec.Encode(hold{At: facts.At, Token: codec.NewToken()}), int(civil.DayOf(facts.At)), stock, prize.DailyStock,
		prize.HasCodes).Text()
	if err != nil || stored == "" {
		return Win{}, false, err
	}
	w, err = parseWin(id, stored)
	return w, true, err
}

// Confirm is for wins that their users have.
func Confirm(ctx context.Context, meta *keyspace.Shard, ids ...string) error {
	calls := make([]conn.Call, len(ids))
	for i, id := range ids {
		keys := []string{holdsKey.Named(meta, PrizeOf(id)), winnersKey.Named(meta, PrizeOf(id))}
		calls[i] = conn.Call{Script: confirmScript, Keys: keys, Args: []any{id}}
	}
	_, err := meta.DB.RunAll(ctx, calls)
	return err
}

// Settle confirms or frees the holds of a prize that were last tried before some time.
// If isWon reports false, it must have made sure that no try which has begun can still give the user that win.
func Settle(ctx context.Context, meta *keyspace.Shard, prize string, before time.Time, isWon func(Win) (bool, error)) error {
	holds, err := meta.DB.Fields(ctx, holdsKey.Named(meta, prize))
	if err != nil {
		return err
	}
	wins, err := Wins(ctx, meta, slices.Sorted(maps.Keys(holds)))
	if err != nil {
		return err
	}
	slices.SortStableFunc(wins, func(a, b Win) int { return a.At.Compare(b.At) })
	for _, w := range wins {
		h, err := codec.Decode[hold](holds[w.ID])
		if err != nil {
			return err
		}
		if !h.At.Before(before) {
			continue
		}
		if err := settle(ctx, meta, w, holds[w.ID], isWon); err != nil {
			return err
		}
	}
	return nil
}

func settle(ctx context.Context, meta *keyspace.Shard, w Win, storedHold string, isWon func(Win) (bool, error)) error {
	hasWon, err := isWon(w)
	if err != nil {
		return err
	}
	if hasWon {
		return Confirm(ctx, meta, w.ID)
	}
	keys := append(holdKeys(meta, w.Prize), Spent.In(meta))
	return meta.DB.Run(ctx, freeScript, keys, w.ID, storedHold, int(civil.DayOf(w.At)), CodeDigest(w.Code)).Err()
}

// Check finds wins that are neither held nor among the winners. A repair holds them again, for the job to settle.
func Check(ctx context.Context, meta *keyspace.Shard, prize string, found keyspace.Checker) error {
	// A win goes from the first of these keys to the last, so one that moves meanwhile is still seen.
	wins, err := meta.DB.Fields(ctx, winsKey.Named(meta, prize))
	if err != nil {
		return err
	}
	holds, err := meta.DB.Fields(ctx, holdsKey.Named(meta, prize))
	if err != nil {
		return err
	}
	maps.DeleteFunc(wins, func(id, _ string) bool { return holds[id] != "" })
	err = meta.DB.EachItem(ctx, winnersKey.Named(meta, prize), func(_ int, ids []string) error {
		for _, id := range ids {
			delete(wins, id)
		}
		return nil
	})
	if err != nil {
		return err
	}
	lost, err := Wins(ctx, meta, slices.Sorted(maps.Keys(wins))) // without those that were freed meanwhile
	if err != nil || len(lost) == 0 {
		return err
	}
	found.Note("%d wins of the prize %q are not in its list of winners", len(lost), prize)
	if !found.Repair {
		return nil
	}
	return meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for _, w := range lost {
			p.HSetNX(ctx, holdsKey.Named(meta, prize), w.ID, codec.Encode(hold{At: w.At}))
		}
	})
}
