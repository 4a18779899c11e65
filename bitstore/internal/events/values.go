package events

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// ValueCode stands for a value. Users without one have 0.
type ValueCode = uint16

// Values has all values that a property has ever had, apart from those that an erasure took along. It is shared: do not modify it.
type Values struct {
	// Texts is by code, so the first is "".
	Texts []string
	Codes map[string]ValueCode

	forgotten map[string]bool // by [forgottenField]

	version string // of the config, which changes if a backup is restored
	// replicated is how many of the codes are known to outlast a failover. A later one might go to another value.
	replicated int
}

// Text returns the value of a code, or "".
func (v *Values) Text(code ValueCode) string {
	if int(code) >= len(v.Texts) {
		return ""
	}
	return v.Texts[code]
}

// Taken returns how many codes have been given out.
func (v *Values) Taken() int { return len(v.Codes) + len(v.forgotten) }

// IsFull reports whether there is no room for another value.
func (v *Values) IsFull() bool { return v.Taken() >= MaxValues }

// TooManyValues refuses a value that does not fit.
func TooManyValues(property, value string) error {
	return fault.Input("properties", "too_many_values",
		"the value %.60q would pass the limit of %d values of the property %q", value, MaxValues, property)
}

// Dictionary reads and adds values, and remembers them.
type Dictionary struct {
	meta  *keyspace.Shard
	known sync.Map // of *Values, by the property's ID
}

// NewDictionary returns one that knows nothing yet.
func NewDictionary(meta *keyspace.Shard) *Dictionary { return &Dictionary{meta: meta} }

// Read returns a property's values as they are now.
func (d *Dictionary) Read(ctx context.Context, c *config.Config, p StoredProperty) (*Values, error) {
	return d.read(ctx, c, p, 0)
}

func (d *Dictionary) read(ctx context.Context, c *config.Config, p StoredProperty, replicated int) (*Values, error) {
	if old := d.remembered(c, p); old != nil {
		replicated = max(replicated, old.replicated)
	}
	stored, err := d.meta.DB.Fields(ctx, valuesKey.Named(d.meta, p.ID))
	if err != nil {
		return nil, err
	}
	v := &Values{Texts: make([]string, len(stored)+1), Codes: map[string]ValueCode{}, version: c.Version, replicated: replicated}
	v.forgotten = map[string]bool{}
	for text, number := range stored {
		if strings.HasPrefix(text, forgottenMark) {
			v.forgotten[text] = true
			continue
		}
		if code, _ := strconv.Atoi(number); code > 0 && code < len(v.Texts) {
			v.Texts[code] = text
			v.Codes[text] = ValueCode(code)
		}
	}
	d.known.Store(p.ID, v)
	return v, nil
}

// remembered returns nil if nothing has been read under this config.
func (d *Dictionary) remembered(c *config.Config, p StoredProperty) *Values {
	if v, found := d.known.Load(p.ID); found && v.(*Values).version == c.Version {
		return v.(*Values)
	}
	return nil
}

// Text returns the value of a user's code. It asks Redis only about a code that is new.
func (d *Dictionary) Text(ctx context.Context, c *config.Config, p StoredProperty, code ValueCode) (string, error) {
	if code == 0 {
		return "", nil
	}
	if v := d.remembered(c, p); v != nil && int(code) <= v.replicated && v.Text(code) != "" {
		return v.Text(code), nil
	}
	v, err := d.read(ctx, c, p, int(code)) // a user gets only a code that is replicated
	if err != nil {
		return "", err
	}
	return v.Text(code), nil
}

var addValuesScript = scripts.Script("add_values")

// Add gives codes to as many of texts as fit.
func (d *Dictionary) Add(ctx context.Context, c *config.Config, p StoredProperty, sender Sender, texts ...string) (*Values, error) {
	limit := MaxValues
	if sender == App {
		limit = MaxValuesFromApps
	}
	missingFrom := func(v *Values) (missing []any) {
		for _, text := range texts {
			code := v.Codes[text]
			isNew := text != "" && code == 0
			if isNew && (v.Taken() < limit || v.hasForgotten(text)) || int(code) > v.replicated {
				missing = append(missing, text, forgottenField(text))
			}
		}
		return missing
	}
	if v := d.remembered(c, p); v != nil && missingFrom(v) == nil {
		return v, nil
	}
	v, err := d.Read(ctx, c, p)
	if err != nil || missingFrom(v) == nil {
		return v, err
	}
	count := 0
	for chunk := range slices.Chunk(missingFrom(v), 2*250) {
		args := append([]any{limit}, chunk...)
		count, err = d.meta.DB.Run(ctx, addValuesScript, []string{valuesKey.Named(d.meta, p.ID)}, args...).Int()
		if err != nil {
			return nil, err
		}
	}
	return d.read(ctx, c, p, count)
}
