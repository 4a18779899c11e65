// Package saved stores the audiences that have a name. Flags target them, and rules refer to them.
package saved

import (
	"time"

	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// Audience is a saved set of users.
type Audience struct {
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	Snapshot  bool       `json:"snapshot" doc:"Its members are frozen. Otherwise its rule is applied afresh at each use."`
	Rule      *rule.Rule `json:"rule,omitempty" doc:"Absent for an uploaded list."`
	Created   time.Time  `json:"created"`
	CreatedBy string     `json:"created_by"`
}

// Op selects those who are in the saved audience whose ID is Name.
const Op rule.Op = "audience"

// Users selects the audience's members.
func (a Audience) Users() rule.Rule { return rule.Rule{Op: Op, Name: a.ID} }

// Section has every audience, by ID.
var Section = &config.Section[Audience]{Name: "audience", IsFilled: func(a *Audience) bool { return a.Snapshot }}

// Ref names an audience as something that others use.
func Ref(id string) selector.Ref { return selector.Ref{Section: Section.Name, Name: id} }

// Kinds has the key of snapshots.
var Kinds keyspace.Kinds

// Snapshot has the members of an audience that is frozen.
var Snapshot = directory.AddSets(&Kinds, keyspace.Kind{Name: "audience", List: keyspace.PerEntry(Section), Usage: keyspace.CountedAs("Audiences")})
