// Package config holds everything small that belongs to no user: settings, accounts, flags, names.
//
// It is one Redis hash whose fields are a section, a colon and a name, and whose values are JSON.
// Package catalog loads and changes it. A loaded config is never modified.
package config

import (
	"maps"
	"slices"
	"strings"
)

// Config is the whole config at one version.
type Config struct {
	Version  string
	sections []AnySection
	tables   map[string]any // by section; each is a Table of the section's type
}

// AnySection is a [Section] of any type.
type AnySection interface {
	name() string
	remembered() bool
	cached() bool
	apply(c *Config, texts map[string]string) (table any, err error)
	series(c *Config) []string
	filled(c *Config) []string
	upgrade(e Editor)
	forget(c *Config, e Editor, user string) (found bool)
}

// NameOf returns what the fields of a section begin with.
func NameOf(s AnySection) string { return s.name() }

// Editor collects changes to the hash. An empty text removes the field.
type Editor interface{ Set(field, text string) }

// Empty returns a config that has only the defaults of its sections.
func Empty(sections []AnySection) *Config {
	c := &Config{sections: sections, tables: map[string]any{}}
	for _, s := range sections {
		c.tables[s.name()], _ = s.apply(c, nil) // there is nothing to decode
	}
	return c
}

// Upgrade writes the entries that a store of format 1 is given.
func Upgrade(sections []AnySection, e Editor) {
	for _, s := range sections {
		s.upgrade(e)
	}
}

// With returns the config after some fields have changed; an empty text is a removal.
// It decodes only those fields, and shares everything else with c.
func (c *Config) With(version string, fields map[string]string) (*Config, error) {
	bySection := map[string]map[string]string{}
	for field, text := range fields {
		section, name, _ := strings.Cut(field, ":")
		if bySection[section] == nil {
			bySection[section] = map[string]string{}
		}
		bySection[section][name] = text
	}
	next := &Config{Version: version, sections: c.sections, tables: maps.Clone(c.tables)}
	for _, s := range c.sections {
		if texts := bySection[s.name()]; texts != nil {
			table, err := s.apply(c, texts)
			if err != nil {
				return nil, err
			}
			next.tables[s.name()] = table
		}
	}
	return next, nil
}

// Remembers reports whether a server needs a field to start while Redis is down.
func (c *Config) Remembers(field string) bool {
	section, _, _ := strings.Cut(field, ":")
	return slices.ContainsFunc(c.sections, func(s AnySection) bool { return s.name() == section && s.remembered() })
}

// IsCached reports whether a field is of a section that is cached.
func (c *Config) IsCached(field string) bool {
	section, _, _ := strings.Cut(field, ":")
	return slices.ContainsFunc(c.sections, func(s AnySection) bool { return s.name() == section && s.cached() })
}

// Series names every series of days that can have data.
func (c *Config) Series() (names []string) {
	for _, s := range c.sections {
		names = append(names, s.series(c)...)
	}
	return names
}

// HasFilledSince reports whether an entry vouches for data in the shards, and did not in an earlier config.
func (c *Config) HasFilledSince(earlier *Config) bool {
	for _, s := range c.sections {
		before := s.filled(earlier)
		if slices.ContainsFunc(s.filled(c), func(name string) bool { return !slices.Contains(before, name) }) {
			return true
		}
	}
	return false
}

// Forget edits every entry that names a user, so that it no longer does. It reports whether there was any.
func (c *Config) Forget(e Editor, user string) (found bool) {
	for _, s := range c.sections {
		found = s.forget(c, e, user) || found
	}
	return found
}
