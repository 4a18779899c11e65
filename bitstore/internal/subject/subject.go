// Package subject has the form in which a subject tells the store what it adds.
package subject

import (
	"fmt"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
)

// Declarations is what one subject adds to a store.
type Declarations struct {
	Kinds    keyspace.Kinds
	Sections []config.AnySection
	Ops      selector.Ops
	InUse    []selector.InUse
}

// Join adds up declarations. It panics if two have the same kind of key, section or operation, which any test shows.
func Join(all ...Declarations) (sum Declarations) {
	for _, d := range all {
		sum = Declarations{
			slices.Concat(sum.Kinds, d.Kinds), slices.Concat(sum.Sections, d.Sections), slices.Concat(sum.Ops, d.Ops), slices.Concat(sum.InUse, d.InUse),
		}
	}
	seen := map[string]bool{}
	claim := func(name string) {
		if seen[name] {
			panic(name + " is declared twice")
		}
		seen[name] = true
	}
	for _, kind := range sum.Kinds {
		claim(fmt.Sprintf("the kind of key %s (meta: %t)", kind.Name, kind.Meta))
	}
	for _, section := range sum.Sections {
		claim("the section " + config.NameOf(section))
	}
	for _, op := range sum.Ops {
		claim("the operation " + string(op.Name))
	}
	return sum
}
