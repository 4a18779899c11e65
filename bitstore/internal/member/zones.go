package member

import (
	"context"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
)

// ZoneSection has the code of each zone that was ever given. The zone database bounds their number.
var ZoneSection = &config.Section[ZoneCode]{Name: "zone", Cached: true, Remembered: true}

var loaded sync.Map // of locations by name, as loading one reads a file

// LoadZone returns the zone of a name that means the same on every machine.
func LoadZone(name string) (*time.Location, error) {
	if zone, found := loaded.Load(name); found {
		return zone.(*time.Location), nil
	}
	id := catalog.Identity{TimeZone: name, Shards: 1}
	zone, err := id.Zone()
	if err != nil || !id.HasPortableZone() {
		return nil, fault.Input("timezone", "user_zone_unknown", "%.64q is not a time zone such as Asia/Shanghai or America/New_York", name)
	}
	loaded.Store(name, zone)
	return zone, nil
}

// RegisterZones returns a config in which each of names has a code.
func RegisterZones(ctx context.Context, cat *catalog.Catalog, names ...string) (*config.Config, error) {
	err := cat.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		added := map[string]bool{}
		for _, name := range names {
			if _, err := LoadZone(name); err != nil {
				return err
			}
			if !ZoneSection.Has(c, name) && !added[name] {
				added[name] = true
				ZoneSection.Put(e, name, ZoneCode(len(ZoneSection.In(c))+len(added)))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return cat.Fresh(ctx)
}

// ZonesByCode returns the zones of a config. The first is nil, as is one that this machine does not know.
func ZonesByCode(c *config.Config) []*time.Location {
	all := make([]*time.Location, len(ZoneSection.In(c))+1)
	for _, entry := range ZoneSection.In(c) {
		all[*entry.Value], _ = LoadZone(entry.Name)
	}
	return all
}

// ZoneAt returns one of [ZonesByCode]'s zones, or nil: a backup that was taken under writes may have a user's code, and not its zone.
func ZoneAt(byCode []*time.Location, code ZoneCode) *time.Location {
	if int(code) >= len(byCode) {
		return nil
	}
	return byCode[code]
}
