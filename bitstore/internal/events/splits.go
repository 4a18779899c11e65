package events

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

const (
	// MaxSplitValues is how many values of a split get an event of their own. The rest share that of [OtherValue].
	MaxSplitValues = 20
	// maxSplitValuesFromApps leaves some to servers, so that a public key cannot use them up.
	maxSplitValuesFromApps = 15

	// OtherValue stands for all values that do not fit.
	OtherValue = "other"
)

// SplitSection has the property that splits an event, by the event. A server needs it in an outage, to spool no other property.
var SplitSection = &config.Section[string]{Name: "split", Cached: true, Remembered: true}

// SplitValue is one value of the split of an event.
type SplitValue struct{ Event, Property, Value string }

func (v SplitValue) prefix() string { return v.Event + "[" + v.Property + "=" }

// Name returns the event that has the value's days.
func (v SplitValue) Name() string { return v.prefix() + v.Value + "]" }

func (v SplitValue) other() SplitValue {
	v.Value = OtherValue
	return v
}

// In returns the event that a value counts for: its own if that exists, and else that of the other values.
func (v SplitValue) In(c *config.Config) string {
	if WholeOf(c, v.Name()) == v.Event {
		return v.Name()
	}
	return v.other().Name()
}

// SplitValuesAmong returns the values that some names stand for, in the splits that events have now.
func SplitValuesAmong(c *config.Config, names []string) (values []SplitValue) {
	for _, split := range SplitSection.In(c) {
		v := SplitValue{Event: split.Name, Property: *split.Value}
		for _, name := range names {
			v.Value = strings.TrimSuffix(strings.TrimPrefix(name, v.prefix()), "]")
			if v.Name() == name {
				values = append(values, v)
			}
		}
	}
	return values
}

// SplitValues returns the values that an event's present split has had, sorted.
func SplitValues(c *config.Config, event string) (values []SplitValue) {
	property, isSplit := SplitSection.Get(c, event)
	if !isSplit {
		return nil
	}
	v := SplitValue{Event: event, Property: property}
	for _, entry := range Section.In(c).WithPrefix(v.prefix()) {
		if entry.Value.SplitOf == event {
			v.Value = strings.TrimSuffix(strings.TrimPrefix(entry.Name, v.prefix()), "]")
			values = append(values, v)
		}
	}
	return values
}

// WholeOf returns the event of which another is one value, or else that event itself.
func WholeOf(c *config.Config, event string) string {
	stored, _ := Section.Get(c, event)
	return cmp.Or(stored.SplitOf, event)
}

// CheckIsWhole refuses one value of a split, where only the whole event will do.
func CheckIsWhole(c *config.Config, event string) error {
	if whole := WholeOf(c, event); whole != event {
		return fault.Input("event", "event_of_split", "%q is a part of the event %q; use that event", event, whole)
	}
	return nil
}

// PartsOf returns the events of all splits that an event has ever had.
func PartsOf(c *config.Config, event string) (names []string) {
	for _, entry := range Section.In(c).WithPrefix(event + "[") {
		if entry.Value.SplitOf == event {
			names = append(names, entry.Name)
		}
	}
	return names
}

// AddSplitValues gives events to those of some values that fit, in their order, and returns a config that has them.
func AddSplitValues(ctx context.Context, cat *catalog.Catalog, sender Sender, values []SplitValue) (*config.Config, error) {
	if c := cat.Last(); len(newSplitValues(c, sender, values)) == 0 {
		return c, nil
	}
	err := cat.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		for _, v := range newSplitValues(c, sender, values) {
			Section.Put(e, v.Name(), Stored{SplitOf: v.Event})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return cat.Fresh(ctx)
}

func newSplitValues(c *config.Config, sender Sender, values []SplitValue) (added []SplitValue) {
	limit := MaxSplitValues
	if sender == App {
		limit = maxSplitValuesFromApps
	}
	known := map[string][]SplitValue{} // by event
	for _, v := range values {
		if known[v.Event] == nil {
			known[v.Event] = SplitValues(c, v.Event)
		}
		if slices.Contains(known[v.Event], v) {
			continue
		}
		named := len(known[v.Event])
		if slices.Contains(known[v.Event], v.other()) {
			named--
		}
		if named >= limit || !v.canBeAdded(c) {
			v = v.other()
		}
		if !slices.Contains(known[v.Event], v) && v.canBeAdded(c) {
			known[v.Event] = append(known[v.Event], v)
			added = append(added, v)
		}
	}
	return added
}

// canBeAdded is also true of a plain event with the value's name, such as an import has made. It then becomes the value's.
func (v SplitValue) canBeAdded(c *config.Config) bool {
	stored, _ := Section.Get(c, v.Name())
	return valid.EventName(v.Name()) == nil && stored.AnyOf == nil && !SplitSection.Has(c, v.Name())
}
