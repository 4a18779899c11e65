package activity

import (
	"strconv"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
)

var trackScript = scripts.Script("track")

// trackCall is one call of lua/track.lua.
type trackCall struct {
	shardDay
	memory               *directory.Memory
	holder, lease, token string
	bits                 []*bit
	users                map[string]*trackedUser
	lookups              []*trackedUser
}

// trackedUser is what is going to be remembered of an ID. Until it has been looked up, its offset is -n for the nth lookup.
type trackedUser struct {
	directory.Remembered
	id        string
	isChanged bool
}

// newTrackCall takes the round's call before it in the same shard, if any.
func newTrackCall(key shardDay, memory *directory.Memory, previous *trackCall) *trackCall {
	c := &trackCall{shardDay: key, memory: memory, token: codec.NewToken()}
	c.holder, c.lease = memory.Lease()
	if previous != nil {
		c.lease = previous.token
	}
	return c
}

func (c *trackCall) user(id string) *trackedUser {
	if user := c.users[id]; user != nil {
		return user
	}
	remembered, isRemembered := c.memory.Recall(id)
	user := &trackedUser{id: id, Remembered: remembered}
	if !isRemembered {
		c.lookups = append(c.lookups, user)
		user.Remembered = directory.Remembered{Offset: int32(-len(c.lookups))}
		user.isChanged = true
	}
	c.users[id] = user
	return user
}

func (c *trackCall) build(bits []*bit, named map[string]*roundEvent) conn.Call {
	c.bits = bits
	c.users = make(map[string]*trackedUser, len(bits))
	var used []*roundEvent
	add := func(event *roundEvent, user *trackedUser) {
		if len(event.users) == 0 {
			used = append(used, event)
		}
		event.users = append(event.users, &user.Offset)
	}
	active := named[events.Active]
	for _, b := range bits {
		event, user := named[b.event], c.user(b.user)
		if event != active {
			add(event, user)
		}
		if !event.isPassive && user.ActiveOn != c.day {
			add(active, user)
			user.ActiveOn = c.day
			user.isChanged = true
		}
	}
	call := conn.Call{Keys: make([]string, 0, 3+len(c.lookups)+2*len(used)), Args: make([]any, 0, 5+len(c.lookups)+len(used)+2*len(bits))}
	call.AddKeys(directory.Leases.In(c.shard), directory.Names.In(c.shard), directory.Known.In(c.shard))
	call.AddArgs(&c.holder, &c.lease, &c.token, int(c.day), len(c.lookups))
	for _, user := range c.lookups {
		call.AddKeys(directory.IDs(c.shard, user.id))
		call.AddArgs(&user.id)
	}
	for _, event := range used {
		call.AddKeys(event.series.DayKeys(c.shard, c.day)...)
		call.AddArgs(len(event.users))
		call.AddArgs(event.users...)
		event.users = event.users[:0]
	}
	return call
}

// finish gives each bit its outcome, and the memory what the call has found.
func (c *trackCall) finish(result any) {
	found, isWritten := result.([]any)
	if !isWritten {
		c.memory.Refused(result.(string))
		return
	}
	c.memory.Renewed(c.token)
	for n, text := range found {
		if offset, err := strconv.ParseInt(text.(string), 10, 32); err == nil {
			c.lookups[n].Offset = int32(offset)
		}
	}
	for _, b := range c.bits {
		user := c.users[b.user]
		if user.Offset < 0 {
			b.outcome = ofAlias
			continue
		}
		b.outcome = written
		if user.isChanged {
			c.memory.Learn(user.id, user.Remembered)
		}
	}
}
