package conn

import (
	"context"
	"embed"
	"regexp"
	"slices"

	"github.com/redis/go-redis/v9"
)

//go:embed lua
var luaFiles embed.FS

// Lua has the library "calls", for the scripts of [Client.RunEach].
var Lua = LoadScripts(luaFiles)

// These keep one run of a script under a millisecond or two.
const (
	maxMerged      = 16   // calls of different callers
	maxCallsPerRun = 64   // calls of one caller
	maxRunSize     = 1000 // keys and arguments, where calls differ in size
)

// RunEach runs calls, whose keys are all in one slot, of a script that includes the library "calls". It returns their results.
// Starting a script costs more than a small call, so one run takes many. A single call shares its run with other callers'.
func (c *Client) RunEach(ctx context.Context, script *Script, calls ...Call) ([]any, error) {
	if len(calls) == 1 && c.merges(ctx) {
		results, err := c.runMerged(ctx, script, calls[0])
		if err == nil || !slotsDiffer.MatchString(err.Error()) {
			return results, err
		}
		c.checksSlots.Store(true) // nothing has run
	}
	results := make([]any, 0, len(calls))
	for chunk := range slices.Chunk(calls, maxCallsPerRun) {
		var cmd *redis.Cmd
		if err := c.Pipe(ctx, func(p redis.Pipeliner) { cmd = queueRun(p, script, chunk) }); err != nil {
			return nil, err
		}
		some, err := resultsOf(ctx, cmd, 0, len(chunk))
		if err != nil {
			return nil, err
		}
		results = append(results, some...)
	}
	return results, nil
}

// RunTogether is [Client.RunEach] for calls in any slots, in one round trip. Those of one slot run in their order, unless some are
// sent again. It may run some calls twice.
func (c *Client) RunTogether(ctx context.Context, script *Script, calls []Call) ([]any, error) {
	mayMix := c.merges(ctx)
	runs := intoRuns(calls, mayMix)
	cmds := make([]*redis.Cmd, len(runs))
	err := c.Pipe(ctx, func(p redis.Pipeliner) {
		for i, run := range runs {
			cmds[i] = queueRun(p, script, run)
		}
	})
	if err != nil && mayMix && slotsDiffer.MatchString(err.Error()) {
		c.checksSlots.Store(true)
		return c.RunTogether(ctx, script, calls)
	}
	if err != nil {
		return nil, err
	}
	results := make([]any, 0, len(calls))
	for i, run := range runs {
		some, err := resultsOf(ctx, cmds[i], 0, len(run))
		if err != nil {
			return nil, err
		}
		results = append(results, some...)
	}
	return results, nil
}

func intoRuns(calls []Call, mayMix bool) (runs [][]Call) {
	size := 0
	for _, call := range calls {
		size += len(call.Keys) + len(call.Args)
		if runs == nil || !mayMix || size > maxRunSize {
			runs = append(runs, nil)
			size = len(call.Keys) + len(call.Args)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], call)
	}
	return runs
}

// slotsDiffer is how a cluster behind a single address refuses the keys of several shards.
var slotsDiffer = regexp.MustCompile(`CROSSSLOT|same slot`)

func (c *Client) merges(ctx context.Context) bool {
	return c.shares() && !c.checksSlots.Load() && ctx.Value(togetherKey{c}) == nil
}

func (c *Client) runMerged(ctx context.Context, script *Script, call Call) ([]any, error) {
	call.Script = script
	r := &request{call: call}
	if err := c.share(ctx, r); err != nil {
		return nil, err
	}
	return resultsOf(ctx, r.cmds[0].(*redis.Cmd), r.place, r.place+1)
}

// resultsOf returns some of a run's results. A call fails alone.
func resultsOf(ctx context.Context, cmd *redis.Cmd, from, to int) ([]any, error) {
	results, err := cmd.Slice()
	if err != nil {
		return nil, err
	}
	for _, result := range results[from:to] {
		if failure, failed := result.(error); failed {
			return nil, classify(context.WithoutCancel(ctx), failure)
		}
	}
	return results[from:to], nil
}

// mergers has the requests that wait for more calls of their script.
type mergers map[*Script][]*request

func (m mergers) add(p redis.Pipeliner, r *request) {
	script := r.call.Script
	m[script] = append(m[script], r)
	if len(m[script]) == maxMerged {
		queueMerged(p, m[script])
		delete(m, script)
	}
}

func queueMerged(p redis.Pipeliner, requests []*request) {
	calls := make([]Call, len(requests))
	for i, r := range requests {
		calls[i] = r.call
	}
	cmds := []redis.Cmder{queueRun(p, calls[0].Script, calls)}
	for i, r := range requests {
		r.cmds = cmds
		r.place = i
	}
}

// queueRun writes the command itself, as [Script.Queue] would copy the arguments and allocate for each key.
func queueRun(p redis.Pipeliner, script *Script, calls []Call) *redis.Cmd {
	keys, size := 0, 3
	for _, call := range calls {
		keys += len(call.Keys)
		size += len(call.Keys) + len(call.Args) + 2
	}
	args := append(make([]any, 0, size), "evalsha", script.sha, keys)
	for _, call := range calls {
		for i := range call.Keys {
			args = append(args, &call.Keys[i])
		}
	}
	for _, call := range calls {
		args = append(args, len(call.Keys), len(call.Args))
		args = append(args, call.Args...)
	}
	cmd := redis.NewCmd(context.Background(), args...)
	cmd.SetFirstKeyPos(3)
	_ = p.Process(context.Background(), cmd) // only queues
	return cmd
}
