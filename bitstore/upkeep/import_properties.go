package upkeep

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// importedProperty has codes of the import's own, which are translated on commit.
type importedProperty struct {
	events.Property
	stored  map[string]events.ValueCode // the values that the store has
	room    int                         // for others
	texts   []string
	codes   map[string]events.ValueCode
	byShard [][]datedCode // by position

	// These are set on commit.
	declared events.StoredProperty
	values   *events.Values
}

type datedCode struct {
	at   uint32
	code events.ValueCode
}

// AddProperty lets [Import.SetProperty] use a property, which is declared on commit if it is new.
func (im *Import) AddProperty(ctx context.Context, name string) error {
	c, err := im.m.catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	property := events.Property{Name: name, Keep: events.KeepLatest}
	if err := property.Check(); err != nil {
		return err
	}
	values := &events.Values{}
	declared, exists := events.PropertySection.Get(c, name)
	if exists {
		values, err = im.m.values.Read(ctx, c, declared)
		if err != nil {
			return err
		}
	}
	im.properties[name] = &importedProperty{
		Property: declared.Property,
		stored:   values.Codes,
		room:     events.MaxValues - values.Taken(),
		texts:    []string{""},
		codes:    map[string]events.ValueCode{},
		byShard:  make([][]datedCode, len(im.shards)),
	}
	return nil
}

// CheckProperty says why [Import.SetProperty] would refuse a value.
func (im *Import) CheckProperty(name, value string) error {
	p := im.properties[name]
	switch {
	case p == nil:
		return events.UndeclaredProperty("properties", name)
	case value == "" || p.codes[value] != 0:
		return nil
	case p.stored[value] == 0 && p.room == 0:
		return events.TooManyValues(name, value)
	}
	return events.CheckValue(value)
}

// SetProperty notes the value that a user had at a time, or has now if that is zero, and makes them known. The user keeps
// their latest value, or their first if the property says so. "" is no value, and changes nothing.
func (im *Import) SetProperty(user, name, value string, had time.Time) error {
	if err := valid.User(user); err != nil {
		return err
	}
	if err := im.CheckProperty(name, value); err != nil || value == "" {
		return err
	}
	p := im.properties[name]
	if p.codes[value] == 0 {
		value = strings.Clone(value)
		if p.stored[value] == 0 {
			p.room--
		}
		p.codes[value] = events.ValueCode(len(p.texts))
		p.texts = append(p.texts, value)
	}
	u, seen := im.users[user]
	if !seen {
		u = im.place(user)
	}
	p.keep(u, datedCode{at: events.TimeOfValue(had, im.began), code: p.codes[value]})
	return nil
}

// keep gives a user a value, unless they have one from a better time.
func (p *importedProperty) keep(u importedUser, value datedCode) {
	all := &p.byShard[u.shard]
	*all = append(*all, make([]datedCode, max(int(u.position)+1-len(*all), 0))...)
	if old := &(*all)[u.position]; old.code == 0 || p.Replaces(value.at, old.at) {
		*old = value
	}
}

// declareProperties also gives their values codes.
func (im *Import) declareProperties(ctx context.Context) error {
	if len(im.properties) == 0 {
		return nil
	}
	cat := im.m.catalog
	err := cat.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		names := slices.Sorted(maps.Keys(im.properties))
		added := slices.DeleteFunc(names, func(name string) bool { return events.PropertySection.Has(c, name) })
		for _, name := range added {
			p := events.Property{Name: name, Keep: events.KeepLatest}
			e.Audit(audit.Changed("property.save", name, nil, &p))
			if err := events.PutProperty(c, e, p, len(added)-1); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	c, err := cat.Fresh(ctx)
	if err != nil {
		return err
	}
	for name, p := range im.properties {
		p.declared, err = events.PropertyNamed(c, "properties", name)
		if err != nil {
			return err
		}
		p.values, err = im.m.values.Add(ctx, c, p.declared, events.Server, p.texts...)
		if err != nil {
			return err
		}
		for _, text := range p.texts[1:] {
			if p.values.Codes[text] == 0 { // others have taken the room
				return events.TooManyValues(name, text)
			}
		}
	}
	return nil
}

func (im *Import) writeProperties(ctx context.Context, sh *keyspace.Shard, offsets []int) error {
	for _, p := range im.properties {
		var assignments []events.Assignment
		for position, found := range p.byShard[sh.Number] {
			if found.code != 0 && offsets[position] != directory.NoOffset {
				code := p.values.Codes[p.texts[found.code]]
				assignments = append(assignments, events.Assignment{Offset: offsets[position], Code: code, At: found.at})
			}
		}
		// One at a time, so that check-ins get their turn.
		for _, call := range p.declared.Calls(sh, assignments, im.m.catalog.Clock.Now()) {
			if err := sh.DB.Run(ctx, call.Script, call.Keys, call.Args...).Err(); err != nil {
				return err
			}
		}
	}
	return nil
}
