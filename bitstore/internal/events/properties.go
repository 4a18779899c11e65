package events

import (
	"cmp"
	"context"
	"embed"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// The limits.
const (
	MaxProperties = 100
	MaxValues     = 1000
	// MaxValuesFromApps is the number up to which public keys may add values, so that those cannot use them up.
	MaxValuesFromApps = MaxValues / 2
)

// OpProperty selects users by a property.
const OpProperty rule.Op = "property"

// What a property keeps when a user gets another value.
const (
	KeepLatest = "latest"
	KeepFirst  = "first"
)

// Property declares something that is known of users.
type Property struct {
	Name    string `json:"name" required:"false" readOnly:"true"`
	Keep    string `json:"keep" required:"false" doc:"latest (the default) or first."`
	Context string `json:"context,omitempty" example:"os.name" doc:"Where an SDK's events have it. A trait of its name is always read."`

	FromApps bool `json:"from_apps,omitempty" doc:"A key with only the scope track may set it. Anyone can then forge it."`
}

// StoredProperty is a property in the config.
type StoredProperty struct {
	Property
	// ID names its keys, so a late write to a deleted property never shows in a new one of the same name.
	ID string `json:"id"`
}

// PropertySection has every property, by name.
var PropertySection = &config.Section[StoredProperty]{Name: "property", Cached: true, Remembered: true}

// PropertyKinds are the package's keys.
var PropertyKinds keyspace.Kinds

var (
	perProperty = keyspace.Known(func(v keyspace.View) (ids []string) {
		for _, entry := range PropertySection.In(v.Config) {
			ids = append(ids, entry.Value.ID)
		}
		return ids
	})
	usage = keyspace.CountedAs("Properties")

	// A byte for each offset: the code, or 0 if the code is in the wide key.
	narrowKey = PropertyKinds.Add(keyspace.Kind{
		Name:        "codes",
		Type:        keyspace.String,
		List:        perProperty,
		ListedFirst: true,
		Backup:      keyspace.Copied,
		Erase:       keyspace.Zero(1),
		Merge:       keyspace.CarriedBy(keyspace.CarriesValues),
		Usage:       usage,
	})
	// Two bytes for each offset. It exists only once a code is over 255. It is written before the narrow key.
	wideKey = PropertyKinds.Add(keyspace.Kind{
		Name:        "wide-codes",
		Type:        keyspace.String,
		List:        perProperty,
		ListedFirst: true,
		Backup:      keyspace.Copied,
		Erase:       keyspace.Zero(2),
		Merge:       keyspace.CarriedBy(keyspace.CarriesValues),
		Usage:       usage,
	})
	// Four bytes for each offset: when the user had their value, in Unix seconds. It is 0 for a value of an earlier release.
	timesKey = PropertyKinds.Add(keyspace.Kind{
		Name:        "code-times",
		Type:        keyspace.String,
		List:        perProperty,
		ListedFirst: true,
		Backup:      keyspace.Copied,
		Erase:       keyspace.Zero(4),
		Merge:       keyspace.CarriedBy(keyspace.CarriesValues),
		Usage:       usage,
	})
	// The code of each value. Codes begin at 1, and never go to another value. See [Dictionary.ForgetOwn] for erasures.
	valuesKey = PropertyKinds.Add(keyspace.Kind{
		Name:   "values",
		Meta:   true,
		Type:   keyspace.Hash,
		List:   perProperty,
		Backup: keyspace.Copied,
		Erase:  keyspace.HoldsNoUser,
		Usage:  usage,
	})
)

//go:embed lua
var luaFiles embed.FS

var scripts = conn.LoadScripts(luaFiles, directory.Lua)

// PropertyNamed returns a property that has been declared.
func PropertyNamed(c *config.Config, field, name string) (StoredProperty, error) {
	p, exists := PropertySection.Get(c, name)
	if !exists {
		return p, UndeclaredProperty(field, name)
	}
	return p, nil
}

// UndeclaredProperty refuses a name that no property has.
func UndeclaredProperty(field, name string) error {
	return fault.Input(field, "property_not_found", "no property is named %.64q; declare it first", name)
}

// Check refuses a property that cannot be declared.
func (p Property) Check() error {
	err := valid.All(
		valid.Required("name.property", "the name of the property", p.Name, 64),
		valid.Text("context", "the path", p.Context, valid.MaxNameBytes),
	)
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(p.Name) != p.Name:
		return fault.Input("name", "property_name_has_space", "the name %q begins or ends with a space", p.Name)
	case p.Keep != KeepLatest && p.Keep != KeepFirst:
		return fault.Input("keep", "keep_unknown", "a property keeps the latest value or the first, not %.40q", p.Keep)
	}
	return nil
}

// CheckValue accepts a value, or "" for none.
func CheckValue(value string) error {
	return valid.Text("properties.value", "the value of a property", value, valid.MaxNameBytes)
}

// PutProperty adds or changes a property. Others is how many more are added by the same edit.
func PutProperty(c *config.Config, e *catalog.Edit, p Property, others int) error {
	old, exists := PropertySection.Get(c, p.Name)
	if !exists && len(PropertySection.In(c))+others >= MaxProperties {
		return fault.Input("name", "too_many_properties", "a store holds at most %d properties", MaxProperties)
	}
	PropertySection.Put(e, p.Name, StoredProperty{p, cmp.Or(old.ID, codec.NewID()[:8])})
	return nil
}

// Drop deletes the keys of a property.
func (p StoredProperty) Drop(ctx context.Context, space *keyspace.Space) error {
	return cmp.Or(space.Unlink(ctx, narrowKey.Everywhere(p.ID)), space.Unlink(ctx, wideKey.Everywhere(p.ID)),
		space.Unlink(ctx, timesKey.Everywhere(p.ID)),
		space.Unlink(ctx, func(*keyspace.Shard) string { return valuesKey.Named(space.Meta, p.ID) }))
}
