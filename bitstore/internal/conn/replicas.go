package conn

import (
	"context"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// master is what a node says of its replication. It is empty if the node does not tell.
type master struct {
	history   string // the ID of its stream of writes, which changes at a failover
	isReplica bool
	offset    int
	online    []int // the offset that each replica has reached
	syncing   int   // replicas that are getting a full copy
}

// ParseInfo returns the fields of a reply to INFO.
func ParseInfo(info string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(info) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	return fields
}

var replicaState = regexp.MustCompile(`state=(\w+),offset=(\d+)`)

func parseMaster(info string) master {
	fields := ParseInfo(info)
	m := master{history: fields["master_replid"], isReplica: fields["role"] == "slave"}
	m.offset, _ = strconv.Atoi(fields["master_repl_offset"])
	for _, replica := range replicaState.FindAllStringSubmatch(info, -1) {
		if replica[1] != "online" {
			m.syncing++
			continue
		}
		offset, _ := strconv.Atoi(replica[2])
		m.online = append(m.online, offset)
	}
	return m
}

// lookEvery is how often a master without replicas is asked whether it has got one.
const lookEvery = time.Second

// group is the replicas of one history.
type group struct {
	known      int // which could be promoted, whether they are connected or not
	away       int // those of them that are no longer waited for
	cannotWait bool
	shortSince time.Time // when the first of a row of writes was not confirmed
	offset     int       // the master's, at offsetAt
	offsetAt   time.Time
}

func (g *group) needed() int { return g.known - g.away }

// replicas keeps track of how many replicas have to confirm a write to one address.
type replicas struct {
	authority authority
	patience  time.Duration

	mu       sync.Mutex
	groups   map[string]*group // by history, as a late reply may still come from a former master
	current  *group
	lookedAt time.Time
}

func newReplicas(a authority, patience time.Duration) *replicas {
	return &replicas{authority: a, patience: patience, groups: map[string]*group{}, current: &group{}}
}

type replicaStatus struct {
	needed           int
	isStale, isShort bool
}

func (r *replicas) state() replicaStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	return replicaStatus{needed: r.current.needed(), isStale: time.Since(r.lookedAt) > lookEvery, isShort: !r.current.shortSince.IsZero()}
}

// observe notes what a master has said, and returns how many replicas have to confirm its writes.
func (r *replicas) observe(ctx context.Context, m master) (needed int) {
	g := r.groupOf(ctx, m)
	if g == nil {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = g
	r.lookedAt = time.Now()
	g.known = max(g.known, len(m.online))
	if g.cannotWait {
		g.away = g.known
		return 0
	}
	if g.away > 0 {
		g.welcomeBack(m)
	}
	return g.needed()
}

// groupOf asks the authority about a master that is new to this process, as a replica may be cut off already.
// It returns nil if no answer comes.
func (r *replicas) groupOf(ctx context.Context, m master) *group {
	r.mu.Lock()
	g := r.groups[m.history]
	if m.history == "" || m.isReplica {
		g = r.current
	}
	r.mu.Unlock()
	if g != nil {
		return g
	}
	listed, err := r.authority.replicas(ctx, r.patience)
	if err != nil && !isRefusal(err) {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.groups[m.history] == nil {
		// A first copy can take minutes, and writes do not wait for it.
		known := max(listed.all-m.syncing, 0)
		r.groups[m.history] = &group{known: known, away: min(listed.longAway, known), offset: m.offset, offsetAt: time.Now()}
	}
	return r.groups[m.history]
}

// welcomeBack waits again for the replicas that have reached where the master was a moment ago. One that hangs is still online.
func (g *group) welcomeBack(m master) {
	caughtUp := 0
	for _, offset := range m.online {
		if offset >= g.offset {
			caughtUp++
		}
	}
	if caughtUp > g.needed() {
		g.away = g.known - caughtUp
		slog.Info("a replica of Redis is back, and writes wait for it again")
	}
	if time.Since(g.offsetAt) > 2*lookEvery { // a replica reports its offset once a second
		g.offset = m.offset
		g.offsetAt = time.Now()
	}
}

// judge reports whether a result confirms the writes before it. It stops waiting for replicas that have stayed away.
func (r *replicas) judge(ctx context.Context, result waitResult) (isConfirmed bool) {
	if result.master.isReplica || result.hasFailed {
		return false
	}
	g := r.groupOf(ctx, result.master)
	if g == nil {
		return false
	}
	isConfirmed, shortFor := r.count(g, result)
	if isConfirmed || shortFor < r.patience || result.master.history == "" {
		return isConfirmed
	}
	if !r.authority.names(ctx, result.master.history) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	g.away = g.known - result.have
	g.shortSince = time.Time{}
	g.offset = result.master.offset
	g.offsetAt = time.Now()
	slog.Error("a replica of Redis has stayed away, and writes no longer wait for it; a failover to it would lose them", "replicas", g.away)
	return true
}

func (r *replicas) count(g *group, result waitResult) (isEnough bool, shortFor time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if result.cannotWait && !g.cannotWait {
		g.cannotWait = true
		g.away = g.known
		slog.Error("this Redis has replicas and refuses WAIT, so a failover can lose the last writes")
	}
	if result.have >= g.needed() {
		g.shortSince = time.Time{}
		return true, 0
	}
	if result.have >= result.asked { // another caller has found a replica meanwhile
		return false, 0
	}
	if g.shortSince.IsZero() {
		g.shortSince = time.Now()
		slog.Warn("a replica of Redis does not confirm writes; check-ins and events go to the spool, and other writes fail")
	}
	return false, time.Since(g.shortSince)
}

// Replication sums up the replicas of all masters, as this process found them at its latest writes.
type Replication struct {
	Waited  int `json:"waited" doc:"The replicas that have to confirm each write."`
	Away    int `json:"away" doc:"Those that writes no longer wait for. A failover to one would lose writes."`
	Stalled int `json:"stalled" doc:"The masters whose writes fail for now, because a replica does not confirm them."`
}

// Replication needs no round trip, except on a Cluster.
func (c *Client) Replication(ctx context.Context) (sum Replication) {
	nodes, _ := c.masters(ctx) // an outage is reported elsewhere
	for _, node := range nodes {
		if hook, found := c.confirmers.Load(node); found {
			hook.(*confirmer).replicas.addTo(&sum)
		}
	}
	return sum
}

func (r *replicas) addTo(sum *Replication) {
	r.mu.Lock()
	defer r.mu.Unlock()
	sum.Waited += r.current.needed()
	sum.Away += r.current.away
	if !r.current.shortSince.IsZero() {
		sum.Stalled++
	}
}
