package events

import (
	"context"
	"maps"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
)

// Sender says how far whoever sends events is trusted.
type Sender bool

// An app's key is public, so anyone may use it.
const (
	Server Sender = false
	App    Sender = true
)

// Refusals says, by name, why some events could not be added.
type Refusals map[string]error

// AddWhatFits registers as many of some names as there is room for.
func AddWhatFits(ctx context.Context, cat *catalog.Catalog, sender Sender, names []string) (refused Refusals, err error) {
	err = Names.change(ctx, cat, names, func(c *config.Config, e *catalog.Edit) error {
		refused = addNames(c, e, sender, names)
		return nil
	})
	return refused, err
}

// AddAll registers some names, or none of them if they do not fit.
func AddAll(ctx context.Context, cat *catalog.Catalog, sender Sender, names []string) error {
	return Names.change(ctx, cat, names, func(c *config.Config, e *catalog.Edit) error {
		refused := addNames(c, e, sender, names)
		if len(refused) == 0 {
			return nil
		}
		return refused[slices.Min(slices.Collect(maps.Keys(refused)))]
	})
}

func addNames(c *config.Config, e *catalog.Edit, sender Sender, names []string) Refusals {
	e.NeedsNoWait() // a server that lacks a name reads the config again
	room, roomForApps := Names.room(c), MaxNamesFromApps
	for _, entry := range Section.In(c) {
		if entry.Value.FromApp {
			roomForApps--
		}
	}
	refused := Refusals{}
	for added, name := range Names.missing(c, names) {
		switch {
		case added >= room:
			refused[name] = Names.TooMany(name)
		case sender == App && added >= roomForApps:
			refused[name] = fault.Input("event", "too_many_events_from_apps",
				"event %q would pass the limit of %d event names that public keys may add; "+
					"add it on the Events page, or delete an event", name, MaxNamesFromApps)
		default:
			Section.Put(e, name, Stored{FromApp: sender == App})
		}
	}
	return refused
}
