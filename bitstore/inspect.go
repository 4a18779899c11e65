package bitstore

import (
	"cmp"
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// Inspection shows where a user's bit lies.
type Inspection struct {
	Shard  int      `json:"shard"`
	Offset int      `json:"offset"`
	Keys   []string `json:"keys" doc:"The ID map, the names, the records and the day's bitmap."`
	Start  int      `json:"start" doc:"The offset of the first of the bits."`
	Bits   string   `json:"bits" doc:"A stretch of the bitmap around the user, as 0s and 1s."`
}

// Inspect finds a known user's bit for an event, by default [CheckinEvent], on a day, by default today.
func (m *Maintenance) Inspect(ctx context.Context, user, event string, day Day) (Inspection, error) {
	const shown = 32 // bytes
	found, err := m.s.knownMember(ctx, user)
	if event = cmp.Or(event, CheckinEvent); err == nil {
		err = m.s.config.Load().checkEvent("event", event)
	}
	if err != nil {
		return Inspection{}, err
	}
	sh := m.s.shardOf(user)
	key, first := sh.keys.bits(eventSeries(event), cmp.Or(day, m.s.Today())), found.offset/8/shown*shown
	var stretch *redis.StringCmd
	if err := m.s.db.Pipe(ctx, func(p redis.Pipeliner) { stretch = p.GetRange(ctx, key, int64(first), int64(first+shown-1)) }); err != nil {
		return Inspection{}, err
	}
	in := Inspection{Shard: sh.number, Offset: found.offset, Keys: []string{sh.keys.ids(user), sh.keys.names(), sh.keys.records(), key}, Start: first * 8}
	for _, b := range append(bytesOf(stretch), make([]byte, shown)...)[:shown] {
		in.Bits += fmt.Sprintf("%08b", b)
	}
	return in, nil
}
