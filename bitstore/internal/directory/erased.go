package directory

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// ClockSkew is how far the clocks of two servers may differ, for a write on one to be seen as older than an erasure on the other.
const ClockSkew = 5 * time.Second

// Erasures has the time of each user's latest erasure.
type Erasures map[string]time.Time

// Since reports whether a user was erased at or after an instant.
func (e Erasures) Since(user string, at time.Time) bool {
	erasedAt, wasErased := e[user]
	return wasErased && erasedAt.UnixMilli() >= at.UnixMilli()
}

// ErasuresOf looks up users of any shards.
func ErasuresOf(ctx context.Context, space *keyspace.Space, users ...string) (Erasures, error) {
	erasures := Erasures{}
	for chunk := range slices.Chunk(users, conn.ItemsPerRead) {
		groups := space.ByShard(chunk)
		replies := make([]*redis.SliceCmd, len(groups))
		err := space.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for n, group := range groups {
				if len(group) > 0 {
					replies[n] = p.HMGet(ctx, Erased.In(space.Shards[n]), digests(group)...)
				}
			}
		})
		if err != nil {
			return nil, err
		}
		for n, group := range groups {
			for i, user := range group {
				if millis, wasErased := replies[n].Val()[i].(string); wasErased {
					erasures[user] = parseMillis(millis)
				}
			}
		}
	}
	return erasures, nil
}

func digests(users []string) []string {
	all := make([]string, len(users))
	for i, user := range users {
		all[i] = codec.Digest(user)
	}
	return all
}

func parseMillis(text string) time.Time {
	millis, _ := strconv.ParseInt(text, 10, 64) // the script wrote it
	return time.UnixMilli(millis)
}

// ErasuresIn is [ErasuresOf] for a great many users of one shard.
func ErasuresIn(ctx context.Context, sh *keyspace.Shard, users []string) (Erasures, error) {
	byDigest, erasures := map[string]string{}, Erasures{}
	if len(users) == 0 {
		return erasures, nil
	}
	err := sh.DB.EachField(ctx, Erased.In(sh), func(pairs []string) error {
		for pair := range slices.Chunk(pairs, 2) {
			byDigest[pair[0]] = pair[1]
		}
		return nil
	})
	if err != nil || len(byDigest) == 0 {
		return erasures, err
	}
	for _, user := range users {
		if millis, wasErased := byDigest[codec.Digest(user)]; wasErased {
			erasures[user] = parseMillis(millis)
		}
	}
	return erasures, nil
}

// WithoutErased is for a list without dates, which may be old. It leaves out those who were erased and have not begun again.
func WithoutErased(ctx context.Context, sh *keyspace.Shard, users []string) ([]string, error) {
	erasures, err := ErasuresIn(ctx, sh, users)
	if err != nil || len(erasures) == 0 {
		return users, err
	}
	isGone := map[string]bool{}
	for user := range erasures {
		offset, err := Offset(ctx, sh, user)
		if err != nil {
			return nil, err
		}
		isGone[user] = offset == NoOffset
	}
	return slices.DeleteFunc(slices.Clone(users), func(user string) bool { return isGone[user] }), nil
}
