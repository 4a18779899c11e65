// Package selector turns a rule into the users of each shard. The subjects declare the operations.
package selector

import (
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// Func returns the users of one shard whom a rule selects. The set may be shared: do not modify it.
type Func func(context.Context, *keyspace.Shard) (bitset.Set, error)

// Op declares one operation of a rule.
type Op struct {
	Name rule.Op
	// Compile checks a rule, before any bitmap is read, and returns what selects its users.
	Compile func(*Compiler, rule.Rule) (Func, error)
	// Refs, when set, lists what a rule needs. That cannot be deleted while the rule is saved.
	Refs func(rule.Rule) []Ref

	combines bool // it reads Of, and is no condition itself
}

// Ops is the operations of one package, or of a whole store.
type Ops []Op

// Add declares an operation.
func (ops *Ops) Add(op Op) Op {
	*ops = append(*ops, op)
	return op
}

// Ref is an entry of the config, such as an event.
type Ref struct{ Section, Name string }

// RefToName is the Refs of an operation whose Name is in a section of the config.
func RefToName[T any](section *config.Section[T]) func(rule.Rule) []Ref {
	return func(r rule.Rule) []Ref { return []Ref{{section.Name, r.Name}} }
}

// InUse returns an error that names what in the config needs ref, if anything does.
type InUse func(e *Engine, c *config.Config, ref Ref) error

// Engine knows all operations.
type Engine struct {
	Ops     Ops
	InUse   []InUse
	Catalog *catalog.Catalog
	Days    *series.Reader
	Values  *events.Dictionary
}

func (e *Engine) op(name rule.Op) (Op, bool) {
	if at := slices.IndexFunc(e.Ops, func(op Op) bool { return op.Name == name }); at >= 0 {
		return e.Ops[at], true
	}
	return Op{}, false
}

// Limits bound a rule, with the rules of the saved audiences that it names counted in.
type Limits struct{ depth, conditions int }

// A saved audience has to leave room for what a report puts around it.
var (
	SavedLimits = Limits{8, 64}
	QueryLimits = Limits{12, 80}
)

// Compile checks a query's rule against the current config.
func (e *Engine) Compile(ctx context.Context, r rule.Rule) (Func, error) {
	c, err := e.Catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	return e.CompileIn(c, r, QueryLimits)
}

// CompileIn checks a rule against a config.
func (e *Engine) CompileIn(c *config.Config, r rule.Rule, limits Limits) (Func, error) {
	now := e.Catalog.Clock.Now()
	return (&Compiler{Config: c, Now: now, Today: civil.DayOf(now), Days: e.Days, Values: e.Values, engine: e, limits: limits}).compile(r)
}

// Uses reports whether a rule, or a rule inside it, needs ref.
func (e *Engine) Uses(r rule.Rule, ref Ref) bool {
	op, _ := e.op(r.Op)
	if op.combines {
		return slices.ContainsFunc(r.Of, func(operand rule.Rule) bool { return e.Uses(operand, ref) })
	}
	return op.Refs != nil && slices.Contains(op.Refs(r), ref)
}

// CheckUnused refuses to take away what something in the config needs.
func (e *Engine) CheckUnused(c *config.Config, ref Ref) error {
	for _, inUse := range e.InUse {
		if err := inUse(e, c, ref); err != nil {
			return err
		}
	}
	return nil
}
