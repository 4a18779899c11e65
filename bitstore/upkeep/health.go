package upkeep

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
)

// Health describes the Redis under a store, which other stores and programs may share. Sums are over its masters.
type Health struct {
	Version       string      `json:"version"`
	Masters       int         `json:"masters"`
	UsedBytes     int         `json:"used_bytes"`
	MaxBytes      int         `json:"max_bytes" doc:"0 for no limit."`
	Fragmentation float64     `json:"fragmentation" doc:"The allocator's pages over the bytes in use."`
	Warnings      []string    `json:"warnings"`
	Upgrade       *Upgrade    `json:"upgrade,omitempty" doc:"Present while the store is being upgraded. It can be used meanwhile."`
	Replication   Replication `json:"replication" doc:"As this server found it at its latest writes."`
	LastBackup    time.Time   `json:"last_backup,omitzero" required:"false" doc:"When the latest good backup of serve --backup-dir began."`
	// Faults are the warnings with their IDs.
	Faults []*fault.Error `json:"-"`
}

// Health asks Redis about itself. What a hosted Redis refuses to tell is left out, or named in a warning.
func (m *Maintenance) Health(ctx context.Context) (Health, error) {
	h := Health{Warnings: []string{}}
	err := m.readHealth(ctx, &h) // what follows is worth telling even if this fails
	h.Replication = m.Replication(ctx)
	h.warnOfReplicas()
	h.warnOfOldBackup(m.catalog.Clock.Now())
	h.warn(m.zoneWarning(ctx))
	slices.Sort(h.Warnings)
	return h, err
}

func (m *Maintenance) readHealth(ctx context.Context, h *Health) error {
	err := m.space.DB.EachMaster(ctx, func(node *conn.Client) error {
		var info *redis.StringCmd
		var save, fsync *redis.MapStringStringCmd
		err := node.Pipe(ctx, func(p redis.Pipeliner) {
			info = p.Info(ctx)
			save = p.ConfigGet(ctx, "save")
			fsync = p.ConfigGet(ctx, "appendfsync")
		})
		if err != nil && fault.CodeOf(err) != fault.Internal {
			return err
		}
		h.add(conn.ParseInfo(info.Val()), save, fsync.Val()["appendfsync"])
		return nil
	})
	if err != nil {
		return err
	}
	h.Upgrade, err = m.upgrade(ctx)
	if err != nil {
		return err
	}
	h.LastBackup, err = m.LastBackup(ctx)
	return err
}

// Replication sums up the replicas of all masters.
type Replication = conn.Replication

// Replication says how many replicas this process waits for when it writes.
func (m *Maintenance) Replication(ctx context.Context) Replication {
	return m.space.DB.Replication(ctx)
}

func (h *Health) warnOfReplicas() {
	if h.Replication.Stalled > 0 {
		h.warn(fault.New(fault.Conflict, "replica_stalled",
			"a replica of Redis does not confirm writes, so check-ins and events go to the spool and other writes fail; "+
				"this ends when it is back, or after a minute"))
	}
	if h.Replication.Away > 0 {
		h.warn(fault.New(fault.Conflict, "replica_away",
			"writes no longer wait for a replica of Redis, which has stayed away or cannot be waited for; "+
				"a failover to it would lose them. If you have removed it, restart Punchcard"))
	}
}

func (h *Health) warnOfOldBackup(now time.Time) {
	if !h.LastBackup.IsZero() && now.Sub(h.LastBackup) > 48*time.Hour {
		h.warn(fault.New(fault.Conflict, "backup_old", "the last good daily backup is over two days old; the server's log has the cause"))
	}
}

func (h *Health) warn(cause error) {
	if cause != nil && !slices.Contains(h.Warnings, cause.Error()) {
		h.Warnings = append(h.Warnings, cause.Error())
		h.Faults = append(h.Faults, fault.Explain(cause))
	}
}

func (h *Health) add(facts map[string]string, save *redis.MapStringStringCmd, fsync string) {
	number := func(name string) float64 {
		n, _ := strconv.ParseFloat(facts[name], 64)
		return n
	}
	h.Version = "Redis " + facts["redis_version"]
	if facts["valkey_version"] != "" {
		h.Version = "Valkey " + facts["valkey_version"]
	}
	h.Masters++
	h.UsedBytes += int(number("used_memory"))
	h.MaxBytes += int(number("maxmemory"))
	h.Fragmentation = max(h.Fragmentation, number("allocator_frag_ratio"))

	if limit := number("maxmemory"); limit > 0 && number("used_memory") > 0.9*limit {
		h.warn(fault.New(fault.Conflict, "redis_nearly_full",
			"Redis has used over 90%% of its maxmemory, and refuses writes when it is full; raise that, or keep less history"))
	}
	if policy := facts["maxmemory_policy"]; strings.HasPrefix(policy, "allkeys") {
		h.warn(fault.New(fault.Conflict, "redis_evicts_all",
			"maxmemory-policy is %s, so a full Redis would silently drop history; set it to noeviction", policy))
	} else if strings.HasPrefix(policy, "volatile") {
		h.warn(fault.New(fault.Conflict, "redis_evicts_expiring",
			"maxmemory-policy is %s, so a full Redis would drop sessions, sign-in limits and presence; set it to noeviction", policy))
	}
	switch {
	case facts["aof_enabled"] == "1" && fsync != "" && fsync != "always" && number("connected_slaves") == 0:
		h.warn(fault.New(fault.Conflict, "appendfsync_not_always",
			"appendfsync is %s and Redis has no replica, so a crash can lose writes that were acknowledged; set appendfsync always", fsync))
	case facts["aof_enabled"] == "1":
	case facts["aof_enabled"] == "":
		h.warn(fault.New(fault.Conflict, "persistence_unknown",
			"this Redis does not tell whether it keeps its data; make sure that it does, and that it does not evict keys"))
	case save.Err() != nil:
		h.warn(fault.New(fault.Conflict, "snapshots_unknown",
			"appendonly is off, and this Redis does not tell whether it takes snapshots; a restart may lose data"))
	case save.Val()["save"] == "":
		h.warn(fault.New(fault.Conflict, "persistence_off",
			"this Redis has no persistence, so a restart loses everything; set appendonly yes and appendfsync always"))
	default:
		h.warn(fault.New(fault.Conflict, "appendonly_off",
			"appendonly is off, so a crash loses all since the last snapshot; set appendonly yes and appendfsync always"))
	}
}
