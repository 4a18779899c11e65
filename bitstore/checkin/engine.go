package checkin

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

// engine is what all programs share.
type engine struct {
	space    *keyspace.Space
	catalog  *catalog.Catalog
	clock    *civil.Clock
	rules    *selector.Engine
	log      *audit.Log
	activity *activity.Activity
	dropped  *notices.Drops

	latest  atomic.Pointer[resolved]
	caches  sync.Map // of *programCache, by key
	hints   zoneHints
	opening singleflight.Group // of books, by shard
}

// resolved has the programs of one config that have been asked for.
type resolved struct {
	cfg      *config.Config
	zones    []*time.Location
	programs sync.Map // of *program, by key
}

// programCache outlasts a change of the config.
type programCache struct {
	ranks *ranking.Ranks
	// Each shard's names for the three dates that can be today somewhere, so that check-ins do not build them again.
	dayKeys [][3]atomic.Pointer[dayKeys]
}

// setup is a program as one config has it. It is shared: do not modify it.
type setup struct {
	member.StoredProgram
	cfg       *config.Config
	series    series.Name
	storeZone *time.Location
	zones     []*time.Location // by code

	sendsGrants, sendsMilestones bool // to the webhook
}

func newSetup(cfg *config.Config, key string, storeZone *time.Location, byCode []*time.Location) (setup, error) {
	stored, err := member.GetProgram(cfg, key)
	return setup{stored, cfg, series.Event(stored.Days()), storeZone, byCode, ledger.Wants(cfg, ledger.RewardGranted), ledger.Wants(cfg, ledger.MilestoneReached)}, err
}

// isDefault also says how the program's records are stored, and that its points are not in the balances.
func (s *setup) isDefault() bool { return s.Key == member.DefaultProgram }

// scriptKey is the program's key as scripts and the webhook have it.
func (s *setup) scriptKey() string {
	if s.isDefault() {
		return ""
	}
	return s.Key
}

// daysIn returns how the program cuts the days of a user who has a zone, or nil.
func (s *setup) daysIn(zone *time.Location) civil.Days {
	if zone == nil || !s.UserZones {
		zone = s.storeZone
	}
	return civil.Days{Zone: zone, StartsAt: s.DayStartsAt}
}

func (s *setup) floor(now time.Time) civil.Day {
	return events.Floor(s.cfg, s.Days(), civil.DayOf(now.In(s.storeZone)))
}

// program does the work of one program.
type program struct {
	*engine
	*programCache
	setup
	plainScript, zonedScript func() *conn.Script
	zonedDays                sync.Map // the latest *zonedDay, by zone
}

// program returns a program as a config that is up to a second old has it.
func (e *engine) program(ctx context.Context, key string) (*program, error) {
	cfg, err := e.catalog.Recent(ctx)
	if err == nil && key != "" && !member.ProgramSection.Has(cfg, key) {
		cfg, err = e.catalog.Fresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	return e.programIn(cfg, key)
}

func (e *engine) resolve(cfg *config.Config) *resolved {
	r := e.latest.Load()
	if r == nil || r.cfg != cfg {
		r = &resolved{cfg: cfg, zones: member.ZonesByCode(cfg)}
		e.latest.Store(r)
	}
	return r
}

func (e *engine) programIn(cfg *config.Config, key string) (*program, error) {
	r := e.resolve(cfg)
	if p, found := r.programs.Load(key); found {
		return p.(*program), nil
	}
	s, err := newSetup(cfg, key, e.clock.Zone, r.zones)
	if err != nil {
		return nil, err
	}
	cache, _ := e.caches.LoadOrStore(s.Key, &programCache{ranking.New(e.space, s.Key), make([][3]atomic.Pointer[dayKeys], len(e.space.Shards))})
	script := func(isPlain bool) func() *conn.Script {
		return sync.OnceValue(func() *conn.Script { return scriptFor(&s, isPlain) })
	}
	p := &program{engine: e, programCache: cache.(*programCache), setup: s, plainScript: script(true), zonedScript: script(false)}
	r.programs.Store(key, p)
	return p, nil
}

// programsWhere returns the programs of a config that keep accepts, apart from those that are being deleted.
func (e *engine) programsWhere(cfg *config.Config, keep func(*member.StoredProgram) bool) (found []*program) {
	for _, entry := range member.ProgramSection.In(cfg) {
		if !entry.Value.Deleting && keep(entry.Value) {
			p, _ := e.programIn(cfg, entry.Name) // it exists
			found = append(found, p)
		}
	}
	return found
}

// zoneOf returns the zone of a code, or nil. Another server may have given the code out just now.
func (p *program) zoneOf(ctx context.Context, code member.ZoneCode) (*time.Location, error) {
	known := p.zones
	if int(code) >= len(known) {
		cfg, err := p.catalog.Fresh(ctx)
		if err != nil {
			return nil, err
		}
		known = p.resolve(cfg).zones
	}
	return member.ZoneAt(known, code), nil
}

// today is the program's date for a user without a zone.
func (p *program) today() civil.Day { return p.daysIn(nil).At(p.clock.Now()) }

func (p *program) moment() member.Moment { return member.MomentOf(p.clock.Now()) }

// openBooks lets one caller read a shard's balances, as after an upgrade all its check-ins wait for that.
func (e *engine) openBooks(ctx context.Context, sh *keyspace.Shard) error {
	_, err, _ := e.opening.Do(strconv.Itoa(sh.Number), func() (any, error) { return nil, ledger.OpenBooks(context.WithoutCancel(ctx), sh) })
	return err
}
