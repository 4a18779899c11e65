package selector

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// Logic is the operations that combine other rules.
var Logic = Ops{
	{Name: rule.OpAnd, combines: true, Compile: fold(bitset.And)},
	{Name: rule.OpOr, combines: true, Compile: fold(bitset.Or)},
	{Name: rule.OpXor, combines: true, Compile: fold(bitset.Xor)},
	{Name: rule.OpNot, combines: true, Compile: func(c *Compiler, r rule.Rule) (Func, error) {
		inAny, err := fold(bitset.Or)(c, r)
		return combine(bitset.AndNot, directory.KnownUsers, inAny), err
	}},
}

func fold(op func(a, b bitset.Set) bitset.Set) func(*Compiler, rule.Rule) (Func, error) {
	return func(c *Compiler, r rule.Rule) (folded Func, err error) {
		if len(r.Of) == 0 {
			return nil, fault.Input("of", "operands_missing", "%q needs at least one condition", r.Op)
		}
		for _, operand := range r.Of {
			next, err := c.compile(operand)
			if err != nil {
				return nil, err
			}
			if folded != nil {
				next = combine(op, folded, next)
			}
			folded = next
		}
		return folded, nil
	}
}

func combine(op func(a, b bitset.Set) bitset.Set, left, right Func) Func {
	return func(ctx context.Context, sh *keyspace.Shard) (bitset.Set, error) {
		a, err := left(ctx, sh)
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil { // days that are in memory need no round trip, which would notice
			return nil, err
		}
		b, err := right(ctx, sh)
		return op(a, b), err
	}
}
