package ui

import (
	"context"
	"strings"

	"github.com/punchcard-app/punchcard/internal/merge"
)

// Colleague is what someone else saved while a form was open.
type Colleague struct {
	Name    string // empty if it is not known
	Changes merge.Changes
}

// Text lists the changes, one a line. It returns "" for none.
func (c Colleague) Text(ctx context.Context, lookup Lookup) string {
	if len(c.Changes) == 0 {
		return ""
	}
	lines := []string{
		Either(c.Name == "", Say(ctx, "Someone else saved changes while this page was open:"),
			Say(ctx, "%s saved changes while this page was open:", c.Name)),
	}
	for _, change := range c.Changes {
		result := Either(change.Clash,
			Say(ctx, "You changed this too. The form has your value; save again to use it."), Say(ctx, "This is kept."))
		lines = append(lines, "• "+Language(ctx).Sentences(lookup.changeText(ctx, change), result))
	}
	return strings.Join(lines, "\n")
}

func (c Lookup) changeText(ctx context.Context, change merge.Change) string {
	switch field := fieldNames[change.Field]; {
	case !change.IsList:
		return Say(ctx, "%s: from %s to %s.", field, c.valueText(ctx, change.Field, change.From[0]),
			c.valueText(ctx, change.Field, change.To[0]))
	case change.To == nil:
		return Say(ctx, "%s: removed %s.", field, some(ctx, change.From))
	case change.From == nil:
		return Say(ctx, "%s: added %s.", field, some(ctx, change.To))
	default:
		return Say(ctx, "%s: removed %s; added %s.", field, some(ctx, change.From), some(ctx, change.To))
	}
}
