package conn

import (
	"context"
	"regexp"

	"github.com/redis/go-redis/v9"
)

// mostMerged keeps one run of a script short.
const mostMerged = 16

// RunMerged is [Client.RunShared] for a script that can make several calls in one run, which saves the cost of starting it.
// The script gets the keys of all calls, and their number followed by their arguments. The calls of one run have equally many
// keys and arguments. It returns a list with an integer or an error for each call.
func (c *Client) RunMerged(ctx context.Context, call Call) (int, error) {
	if c.shares() && !c.checksSlots.Load() {
		r := &request{call: call}
		err := c.share(ctx, r)
		if err == nil {
			return resultAt(ctx, r.cmds[0].(*redis.Cmd), r.place)
		} else if !slotsDiffer.MatchString(err.Error()) {
			return 0, err
		}
		c.checksSlots.Store(true) // nothing has run
	}
	return resultAt(ctx, c.RunShared(ctx, call.Script, call.Keys, append([]any{1}, call.Args...)...), 0)
}

// slotsDiffer is how a cluster behind a single address refuses the keys of several shards.
var slotsDiffer = regexp.MustCompile(`CROSSSLOT|same slot`)

func resultAt(ctx context.Context, cmd *redis.Cmd, place int) (int, error) {
	results, err := cmd.Slice()
	if err != nil {
		return 0, err
	}
	if failure, failed := results[place].(error); failed {
		return 0, classify(context.WithoutCancel(ctx), failure)
	}
	return int(results[place].(int64)), nil
}

type shape struct {
	script     *Script
	keys, args int
}

// mergers has the requests that wait for more of their shape.
type mergers map[shape][]*request

func (m mergers) add(p redis.Pipeliner, r *request) {
	s := shape{r.call.Script, len(r.call.Keys), len(r.call.Args)}
	if m[s] = append(m[s], r); len(m[s]) == mostMerged {
		queueMerged(p, m[s])
		delete(m, s)
	}
}

// queueMerged writes the command itself, as [Script.Queue] would copy the arguments and allocate for each key.
func queueMerged(p redis.Pipeliner, alike []*request) {
	first := alike[0].call
	args := make([]any, 0, 4+len(alike)*(len(first.Keys)+len(first.Args)))
	args = append(args, "evalsha", first.Script.sha, len(alike)*len(first.Keys))
	for _, r := range alike {
		for i := range r.call.Keys {
			args = append(args, &r.call.Keys[i])
		}
	}
	args = append(args, len(alike))
	for _, r := range alike {
		args = append(args, r.call.Args...)
	}
	cmds := []redis.Cmder{p.Do(context.Background(), args...)}
	for i, r := range alike {
		r.cmds, r.place = cmds, i
	}
}
