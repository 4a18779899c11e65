package bitstore

import (
	"context"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

var (
	lookupScript   = script("lookup")
	allocateScript = script("allocate")
)

// usersAScript keeps a script that loops over users to about a millisecond.
const usersAScript = 100

const noOffset = -1

// member is what a shard holds on a user, apart from their days.
type member struct {
	id      string
	offset  int
	known   bool
	record  record
	changes []storedChange
}

// withUsers appends each user's ID map to keys, and returns the users as script arguments.
func (sh *shard) withUsers(keys, users []string) ([]string, []any) {
	args := make([]any, len(users))
	for i, user := range users {
		keys, args[i] = append(keys, sh.keys.ids(user)), user
	}
	return keys, args
}

// lookup reads users of this shard. Those it has never seen come back with noOffset.
func (sh *shard) lookup(ctx context.Context, users []string) ([]member, error) {
	members := make([]member, 0, len(users))
	for chunk := range slices.Chunk(users, usersAScript) {
		keys, args := sh.withUsers([]string{sh.keys.records(), sh.keys.changes(), sh.keys.known()}, chunk)
		reply, err := sh.s.db.Run(ctx, lookupScript, keys, args...).StringSlice()
		if err != nil {
			return nil, err
		}
		for i, user := range chunk {
			m, err := parseMember(user, reply[i*4:])
			if err != nil {
				return nil, err
			}
			members = append(members, m)
		}
	}
	return members, nil
}

func parseMember(user string, reply []string) (m member, err error) {
	m = member{id: user, offset: noOffset, known: reply[1] == "1", record: parseRecord(reply[2])}
	if reply[0] != "" {
		m.offset, err = strconv.Atoi(reply[0])
	}
	if err == nil && reply[3] != "" {
		m.changes, err = decode[[]storedChange](reply[3])
	}
	return m, err
}

// member reads one user, who need not have been seen.
func (s *Store) member(ctx context.Context, user string) (member, error) {
	if err := checkUser(user); err != nil {
		return member{}, err
	}
	members, err := s.shardOf(user).lookup(ctx, []string{user})
	if err != nil {
		return member{}, err
	}
	return members[0], nil
}

// knownMember reads one user, who must be known.
func (s *Store) knownMember(ctx context.Context, user string) (member, error) {
	m, err := s.member(ctx, user)
	if err == nil && !m.known {
		err = fail(NotFound, "user %q has never been seen", user)
	}
	return m, err
}

// allocate returns the offsets of users of this shard, and gives one to each who has none.
func (sh *shard) allocate(ctx context.Context, users []string) ([]int, error) {
	offsets := make([]int, 0, len(users))
	for chunk := range slices.Chunk(users, usersAScript) {
		keys, args := sh.withUsers([]string{sh.keys.names()}, chunk)
		reply, err := sh.s.db.Run(ctx, allocateScript, keys, args...).Int64Slice()
		if err != nil {
			return nil, err
		}
		for _, offset := range reply {
			offsets = append(offsets, int(offset))
		}
	}
	return offsets, nil
}

// stretches splits sorted offsets into groups that are each cheap to read as one range.
func stretches(offsets []int, maxGap, maxSpan int) [][]int {
	var groups [][]int
	for start, i := 0, 1; i <= len(offsets); i++ {
		if i == len(offsets) || offsets[i]-offsets[i-1] > maxGap || offsets[i]-offsets[start] >= maxSpan {
			groups, start = append(groups, offsets[start:i]), i
		}
	}
	return groups
}

// names returns the IDs at sorted offsets.
func (sh *shard) names(ctx context.Context, offsets []int) ([]string, error) {
	ids := make([]string, 0, len(offsets))
	err := sh.eachName(ctx, offsets, func(_ int, id string) { ids = append(ids, id) })
	return ids, err
}

func (sh *shard) eachName(ctx context.Context, offsets []int, visit func(offset int, id string)) error {
	for groups := range slices.Chunk(stretches(offsets, 32, 2048), 16) {
		ranges := make([]*redis.StringSliceCmd, len(groups))
		err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for i, group := range groups {
				ranges[i] = p.LRange(ctx, sh.keys.names(), int64(group[0]), int64(group[len(group)-1]))
			}
		})
		if err != nil {
			return err
		}
		for i, group := range groups {
			for _, offset := range group {
				// An erased user leaves an empty name behind.
				if names := ranges[i].Val(); offset-group[0] < len(names) && names[offset-group[0]] != "" {
					visit(offset, names[offset-group[0]])
				}
			}
		}
	}
	return nil
}

// get reads one string, which is empty if the key is missing.
func (s *Store) get(ctx context.Context, key string) ([]byte, error) {
	var value *redis.StringCmd
	if err := s.db.Pipe(ctx, func(p redis.Pipeliner) { value = p.Get(ctx, key) }); err != nil {
		return nil, err
	}
	return bytesOf(value), nil
}

// set reads the union of some plain bitmaps.
func (sh *shard) set(ctx context.Context, keys ...string) (union bitset.Set, err error) {
	var bitmaps []*redis.StringCmd
	err = sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for _, key := range keys {
			bitmaps = append(bitmaps, p.Get(ctx, key))
		}
	})
	for _, bitmap := range bitmaps {
		union.Merge(bitset.FromBytes(bytesOf(bitmap)))
	}
	return union, err
}

// bytesOf returns the reply to a command that succeeded or found no key, without copying it.
func bytesOf(cmd *redis.StringCmd) []byte {
	b, _ := cmd.Bytes()
	return b
}

// eachNames visits the IDs of users, some thousands at a time.
func (sh *shard) eachNames(ctx context.Context, users bitset.Set, visit func([]string) error) error {
	for offsets := range slices.Chunk(slices.Collect(users.All()), 8192) {
		ids, err := sh.names(ctx, offsets)
		if err == nil {
			err = visit(ids)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
