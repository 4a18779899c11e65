package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
)

// Section declares the entries of one type. A section with a single entry gives it the name "".
type Section[T any] struct {
	Name string
	// Defaults returns the entries that exist without being stored. A stored one is decoded on top of its default.
	Defaults func() map[string]T
	// Upgraded is the entries that a store of format 1 is given, where the defaults would change what it does.
	Upgraded map[string]T
	// Remembered keeps a copy on the server's disk, for starting while Redis is down. Set it for no secret that an outage can do without.
	Remembered bool
	// Cached lets check-ins, events and evaluations use the entries without asking Redis each time. A change then takes 20 ms longer.
	Cached bool
	// Series names the series of days that an entry owns.
	Series func(name string, entry *T) []string
	// IsFilled picks the entries that vouch for data which was written to all shards before them.
	IsFilled func(entry *T) bool
	// Forget returns an entry without a user's ID, and whether the entry had it.
	Forget func(entry T, user string) (T, bool)
}

// Table is the entries of a section, sorted by name. They are shared: do not modify them.
type Table[T any] []Entry[T]

// Entry is a value and its name.
type Entry[T any] struct {
	Name  string
	Value *T
}

func (t Table[T]) find(name string) (int, bool) {
	return slices.BinarySearchFunc(t, name, func(e Entry[T], name string) int { return strings.Compare(e.Name, name) })
}

// WithPrefix returns the entries whose names begin with prefix.
func (t Table[T]) WithPrefix(prefix string) Table[T] {
	start, _ := t.find(prefix)
	end := start
	for end < len(t) && strings.HasPrefix(t[end].Name, prefix) {
		end++
	}
	return t[start:end]
}

func (t Table[T]) with(name string, value *T) Table[T] {
	at, exists := t.find(name)
	if exists {
		t = slices.Delete(t, at, at+1)
	}
	if value == nil {
		return t
	}
	return slices.Insert(t, at, Entry[T]{name, value})
}

// In returns the section's entries.
func (s *Section[T]) In(c *Config) Table[T] { return c.tables[s.Name].(Table[T]) }

// Get returns one entry.
func (s *Section[T]) Get(c *Config, name string) (value T, exists bool) {
	table := s.In(c)
	at, exists := table.find(name)
	if exists {
		value = *table[at].Value
	}
	return value, exists
}

// Has reports whether an entry exists.
func (s *Section[T]) Has(c *Config, name string) bool {
	_, exists := s.In(c).find(name)
	return exists
}

// Names returns the names of the entries, sorted.
func (s *Section[T]) Names(c *Config) (names []string) {
	for _, entry := range s.In(c) {
		names = append(names, entry.Name)
	}
	return names
}

// Put adds or replaces an entry.
func (s *Section[T]) Put(e Editor, name string, value T) { e.Set(s.Name+":"+name, codec.Encode(value)) }

// Remove deletes an entry.
func (s *Section[T]) Remove(e Editor, name string) { e.Set(s.Name+":"+name, "") }

func (s *Section[T]) name() string     { return s.Name }
func (s *Section[T]) cached() bool     { return s.Cached }
func (s *Section[T]) remembered() bool { return s.Remembered }

func (s *Section[T]) apply(c *Config, texts map[string]string) (any, error) {
	table, _ := c.tables[s.Name].(Table[T])
	table = slices.Clone(table)
	var defaults map[string]T
	if s.Defaults != nil {
		defaults = s.Defaults()
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		var value *T
		if text := texts[name]; text != "" {
			value = new(defaults[name])
			if err := json.Unmarshal([]byte(text), value); err != nil {
				return nil, fmt.Errorf("the stored %s %q is damaged: %w", s.Name, name, err)
			}
		}
		table = table.with(name, value)
	}
	for name, value := range defaults {
		if _, exists := table.find(name); !exists {
			table = table.with(name, &value)
		}
	}
	return table, nil
}

func (s *Section[T]) series(c *Config) (names []string) {
	if s.Series != nil {
		for _, entry := range s.In(c) {
			names = append(names, s.Series(entry.Name, entry.Value)...)
		}
	}
	return names
}

func (s *Section[T]) filled(c *Config) (names []string) {
	for _, entry := range s.In(c) {
		if s.IsFilled != nil && s.IsFilled(entry.Value) {
			names = append(names, s.Name+":"+entry.Name)
		}
	}
	return names
}

func (s *Section[T]) forget(c *Config, e Editor, user string) (found bool) {
	if s.Forget != nil {
		for _, entry := range s.In(c) {
			if without, had := s.Forget(*entry.Value, user); had {
				s.Put(e, entry.Name, without)
				found = true
			}
		}
	}
	return found
}

func (s *Section[T]) upgrade(e Editor) {
	for name, value := range s.Upgraded {
		s.Put(e, name, value)
	}
}
