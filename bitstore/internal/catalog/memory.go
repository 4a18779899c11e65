package catalog

import (
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
)

// Memory is what a process needs to start while Redis is down. It holds no password hash, and of secrets only that of user tokens.
// Its JSON is a stored format.
type Memory struct {
	Identity Identity          `json:"identity"`
	Config   map[string]string `json:"config"`
}

func (c *Catalog) remember(cfg *config.Config, fields map[string]string, whole bool) {
	if c.Remember == nil {
		return
	}
	changed := whole
	if whole {
		c.remembered = map[string]string{}
	}
	for field, text := range fields {
		if !cfg.Remembers(field) {
			continue
		}
		changed = true
		c.remembered[field] = text
		if text == "" {
			delete(c.remembered, field)
		}
	}
	if changed {
		c.Remember([]byte(codec.Encode(Memory{Identity: c.Identity, Config: c.remembered})))
	}
}

// Recall takes the config from a memory, until Redis answers.
func (c *Catalog) Recall(m Memory) error {
	cfg, err := config.Empty(c.Sections).With("remembered", m.Config) // no real version is like this one
	if err != nil {
		return err
	}
	c.current.Store(cfg)
	return nil
}
