package bitstore

import (
	"context"
	"slices"
	"strconv"
)

var (
	lookupScript   = script("lookup")
	allocateScript = script("allocate")
)

// usersAScript keeps a script that loops over users to under a millisecond.
const usersAScript = 64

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
