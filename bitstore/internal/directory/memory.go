package directory

import (
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// maxRemembered users of all shards take about 30 MB.
const maxRemembered = 900_000

// Remembered is what a process knows of a user who is known.
type Remembered struct {
	Offset   int32
	ActiveOn civil.Day
}

// Memory saves a script the work of looking up the users of one shard. It is not safe for concurrent use.
//
// It is true only as long as its lease in the shard is as it was left. Each script that relies on it, or adds to it, compares the lease
// and gives it a new token. So a failover or a restore that undoes one of them shows as another token, or none.
// An erasure or a link adds the offset that it has taken away to each lease.
type Memory struct {
	holder string
	lease  string // "" while nothing is remembered
	users  map[digest]Remembered
	taken  map[int32]bool
	room   int
}

// digest stands for an ID, so that the collector has no pointers to follow. Its 128 bits come from secret seeds, so none occurs twice.
type digest [2]uint64

var digestSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf(id string) digest {
	return digest{maphash.String(digestSeeds[0], id), maphash.String(digestSeeds[1], id)}
}

// NewMemories returns an empty memory for each shard.
func NewMemories(space *keyspace.Space) []*Memory {
	memories := make([]*Memory, len(space.Shards))
	for n := range memories {
		memories[n] = &Memory{holder: codec.NewToken(), room: maxRemembered / len(space.Shards)}
		memories[n].forget()
	}
	return memories
}

func (m *Memory) forget() {
	m.lease = ""
	m.users = map[digest]Remembered{}
	m.taken = map[int32]bool{}
}

// Lease returns the first arguments of renew_lease.
func (m *Memory) Lease() (holder, expected string) { return m.holder, m.lease }

// Recall returns what is remembered of an ID.
func (m *Memory) Recall(id string) (Remembered, bool) {
	user, isRemembered := m.users[digestOf(id)]
	return user, isRemembered && !m.taken[user.Offset]
}

// Renewed is for a script that has given the lease a token. What it has found may then be learned.
func (m *Memory) Renewed(token string) { m.lease = token }

// Learn begins again when the memory is full, as those who are active now soon come back.
func (m *Memory) Learn(id string, user Remembered) {
	if len(m.users)+len(m.taken) >= m.room {
		clear(m.users)
		clear(m.taken)
	}
	m.users[digestOf(id)] = user
}

// Refused is for a script that has found another lease than it expected.
func (m *Memory) Refused(lease string) {
	token, offsets, _ := strings.Cut(lease, ",")
	if !strings.HasPrefix(m.lease+",", token+",") {
		m.forget()
		return
	}
	m.lease = lease
	for text := range strings.SplitSeq(offsets, ",") {
		if offset, err := strconv.ParseInt(text, 10, 32); err == nil {
			m.taken[int32(offset)] = true
		}
	}
}
