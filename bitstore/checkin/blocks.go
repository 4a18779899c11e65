package checkin

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/earnings"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/moves"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// Block says why a user can neither earn nor spend, and is on no board. Its JSON is a stored format.
type Block struct {
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
	Actor  string    `json:"actor"`

	Audiences []string `json:"audiences,omitempty" doc:"The IDs of those that the user was blocked with. None if they were blocked alone."`
}

// OpBlocked selects those who are blocked.
const OpBlocked rule.Op = "blocked"

var _ = ops.Add(selector.Op{
	Name:    OpBlocked,
	Compile: func(*selector.Compiler, rule.Rule) (selector.Func, error) { return member.BlockedIn, nil },
})

// BlockChange asks to block users, or to end that.
type BlockChange struct {
	Blocked bool
	// Reason is needed for a block.
	Reason string
	// EveryBlock lets the unblocking of an audience also free those who were blocked alone, or with another audience.
	EveryBlock bool
}

// blockWrite stores a block or, without one, ends blocks.
type blockWrite struct {
	block      *Block
	onlyOf     string // an audience, to end no other block
	auditEntry string
}

// planBlock returns nil for the end of a block.
func (e *engine) planBlock(ctx context.Context, change BlockChange) (*Block, error) {
	reason := strings.TrimSpace(change.Reason)
	if _, err := e.catalog.Fresh(ctx); err != nil {
		return nil, err
	}
	if !change.Blocked {
		return nil, valid.Text("reason", "the reason", reason, valid.MaxNoteBytes)
	}
	block := &Block{Reason: reason, At: e.clock.Now().Truncate(time.Second), Actor: audit.ActorOrDefault(ctx)}
	return block, valid.Required("reason", "the reason", reason, valid.MaxNoteBytes)
}

func (c BlockChange) entry(action string) audit.Entry {
	return audit.Entry{Action: action, Reason: c.Reason, Before: audit.Value("blocked", !c.Blocked),
		After: audit.Value("blocked", c.Blocked)}
}

// SetBlock blocks a known user in all programs, or ends that. It reports false if they were so already.
// A block takes nothing away. After it, the user is on the boards again, and a streak that was live goes on.
func (us *Users) SetBlock(ctx context.Context, id string, change BlockChange) (first bool, err error) {
	e := us.e
	block, err := e.planBlock(ctx, change)
	if err != nil {
		return false, err
	}
	_, u, err := e.readKnown(ctx, streak.DefaultProgram, id)
	if err != nil {
		return false, err
	}
	ctx = context.WithoutCancel(ctx)
	entry := change.entry("user.block")
	entry.User = u.ID
	sh := e.space.ShardOf(u.ID)
	defer e.log.Relay(ctx, sh)
	changed, err := e.setBlocks(ctx, sh, []string{u.ID}, blockWrite{block: block, auditEntry: e.log.Pending(ctx, entry)})
	return changed > 0, err
}

// SetBlocks is [Users.SetBlock] for the present members of a saved audience, and returns how many it has changed.
// Unblocking ends only the block of that audience: whoever was also blocked alone, or with another audience, stays blocked.
// It goes on if ctx is cancelled. If it fails part of the way, calling it again does the rest.
func (us *Users) SetBlocks(ctx context.Context, audience string, change BlockChange) (int, error) {
	e := us.e
	block, err := e.planBlock(ctx, change)
	if err != nil {
		return 0, err
	}
	selects, err := e.selector.Compile(ctx, selector.Audience{ID: audience}.Users())
	if err != nil {
		return 0, err
	}
	write := blockWrite{block: block}
	if change.Blocked {
		block.Audiences = []string{audience}
	} else if !change.EveryBlock {
		write.onlyOf = audience
	}
	entry := change.entry("users.block")
	entry.After = append(entry.After, audit.Value("only_audience", audience)...)
	draft, err := e.log.Begin(ctx, entry)
	if err != nil {
		return 0, err
	}
	var total atomic.Int64
	err = e.eachSelected(context.WithoutCancel(ctx), selects, func(ctx context.Context, sh *keyspace.Shard, ids []string) error {
		changed, err := e.setBlocks(ctx, sh, ids, write)
		total.Add(int64(changed))
		return err
	})
	if err != nil {
		return int(total.Load()), err
	}
	entry.After = append(entry.After, audit.Value("users", total.Load())...)
	draft.Finish(ctx, &entry)
	return int(total.Load()), nil
}

var setBlocksScript = scripts.Script("set_blocks")

// setBlocks takes effect with its first step. The others take the users off the boards, or put them back.
func (e *engine) setBlocks(ctx context.Context, sh *keyspace.Shard, ids []string, b blockWrite) (changed int, err error) {
	stored := ""
	if b.block != nil {
		stored = codec.Encode(b.block)
	}
	for chunk := range slices.Chunk(ids, directory.UsersPerScript) {
		keys, args := directory.WithUsers(sh, []string{member.Blocked.In(sh), audit.PendingKey.In(sh)}, chunk)
		n, err := sh.DB.Run(ctx, setBlocksScript, keys, append([]any{stored, b.auditEntry}, append(args, b.onlyOf)...)...).Int()
		if err != nil {
			return changed, err
		}
		changed += n
	}
	err = e.eachProgram(ctx, func(p *program) error {
		w := p.newWrite(ctx, func(u user, w streak.Write) (streak.Decision, error) { return u.FollowBlock(w), nil })
		w.depth = member.Briefly
		return p.writeAll(ctx, sh, w, ids)
	})
	if err != nil {
		return changed, err
	}
	return changed, earnings.Place(ctx, e.view(sh), ids)
}

func (e *engine) view(sh *keyspace.Shard) keyspace.View {
	return keyspace.View{Shard: sh, Space: e.space, Config: e.catalog.Last(), Now: e.clock.Now()}
}

// BlockOf returns that of a known user, or nil.
func (us *Users) BlockOf(ctx context.Context, id string) (*Block, error) {
	_, u, err := us.e.readKnown(ctx, streak.DefaultProgram, id)
	if err != nil || !u.IsBlocked {
		return nil, err
	}
	return blockAt(ctx, us.e.space.ShardOf(u.ID), u.offset)
}

func blockAt(ctx context.Context, sh *keyspace.Shard, offset int) (*Block, error) {
	var stored *redis.StringCmd
	err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) { stored = p.HGet(ctx, member.Blocked.In(sh), strconv.Itoa(offset)) })
	if err != nil || stored.Val() == "" {
		return nil, err
	}
	return codec.Decode[*Block](stored.Val())
}

// blockCarrier blocks the user of a merge if the other account was blocked, as a merge must not be a way out.
func (e *engine) blockCarrier() moves.Carrier {
	return moves.NewCarrier(keyspace.CarriesBlock, moves.Steps[*Block]{Take: takeBlocks, Give: e.giveBlocks})
}

func takeBlocks(ctx context.Context, v keyspace.View, all []moves.Move) (map[int]*Block, error) {
	loads := map[int]*Block{}
	for _, m := range moves.Merges(all) {
		block, err := blockAt(ctx, v.Shard, m.Offset)
		if err != nil {
			return nil, err
		}
		if block != nil {
			loads[m.Offset] = block
		}
	}
	return loads, nil
}

func (e *engine) giveBlocks(ctx context.Context, v keyspace.View, arrivals []moves.Arrival[*Block]) error {
	for _, a := range arrivals {
		if _, err := e.setBlocks(ctx, v.Shard, []string{a.User}, blockWrite{block: a.Load}); err != nil {
			return err
		}
	}
	return nil
}
