package bitstore

import (
	"strconv"
	"strings"

	"github.com/twmb/murmur3"
)

// Every key name is in this file; docs/architecture.md describes what each holds.
// Users' text comes last in a name, behind the hash tag, so it can move no key to another slot or kind.

// metaKeys is the prefix of the keys that belong to no user. They share one Cluster slot.
type metaKeys string

func newMetaKeys(prefix string) metaKeys { return metaKeys(prefix + ":{meta}:") }

func (k metaKeys) identity() string               { return string(k) + "store" }
func (k metaKeys) config() string                 { return string(k) + "config" }
func (k metaKeys) audit() string                  { return string(k) + "audit" }
func (k metaKeys) webhookFailure() string         { return string(k) + "webhook-failure" }
func (k metaKeys) flagHistory(flag string) string { return string(k) + "flag-history:" + flag }
func (k metaKeys) session(hash string) string     { return string(k) + "session:" + hash }
func (k metaKeys) attempts(window int64, hash string) string {
	return string(k) + "attempts:" + strconv.FormatInt(window, 10) + ":" + hash
}

// shardKeys is the prefix of one shard's keys. They share one Cluster slot.
type shardKeys string

func newShardKeys(prefix string, shard int) shardKeys {
	return shardKeys(prefix + ":{" + strconv.Itoa(shard) + "}:")
}

// idBuckets splits a shard's ID map into hashes small enough for Redis to pack.
const idBuckets = 512

// The seeds keep shards and buckets independent of each other and of rollouts, which use seed 0.
const shardSeed, bucketSeed = 1, 2

func shardNumber(user string, shards int) int {
	return int(murmur3.SeedStringSum32(shardSeed, user) % uint32(shards))
}

func (k shardKeys) ids(user string) string {
	return k.idBucket(int(murmur3.SeedStringSum32(bucketSeed, user) % idBuckets))
}

func (k shardKeys) idBucket(n int) string    { return string(k) + "ids:" + strconv.Itoa(n) }
func (k shardKeys) names() string            { return string(k) + "names" }
func (k shardKeys) known() string            { return string(k) + "known" }
func (k shardKeys) records() string          { return string(k) + "records" }
func (k shardKeys) changes() string          { return string(k) + "changes" }
func (k shardKeys) notes(day Day) string     { return string(k) + "notes:" + day.String() }
func (k shardKeys) board(b Board) string     { return string(k) + "board:" + string(b) }
func (k shardKeys) outbox() string           { return string(k) + "outbox" }
func (k shardKeys) outboxDue() string        { return string(k) + "outbox-due" }
func (k shardKeys) outboxTries() string      { return string(k) + "outbox-tries" }
func (k shardKeys) past() string             { return string(k) + "past" }
func (k shardKeys) pastYear(year int) string { return string(k) + "past-year:" + strconv.Itoa(year) }
func (k shardKeys) erased() string           { return string(k) + "erased" }
func (k shardKeys) erasing() string          { return string(k) + "erasing" }
func (k shardKeys) scratch() string          { return string(k) + "scratch" }

func (k shardKeys) snapshot(id string) string { return string(k) + "audience:" + id }
func (k shardKeys) mark(name string) string   { return string(k) + "mark:" + name }
func (k shardKeys) recentMarks() string       { return string(k) + "recent-marks" }
func (k shardKeys) online(slice int64) string {
	return string(k) + "online:" + strconv.FormatInt(slice, 10)
}
func (k shardKeys) seen(quarter int64) string {
	return string(k) + "seen:" + strconv.FormatInt(quarter, 10)
}

func (k shardKeys) strangers(day Day) string { return string(k) + "strangers:" + day.String() }
func (k shardKeys) assigned(flag string, stretch int) string {
	return string(k) + "assigned:" + strconv.Itoa(stretch) + ":" + flag
}

// series names a family of daily bitmaps.
type series string

func eventSeries(event string) series { return series("e:" + event) }

func (s series) isEvent() bool { return strings.HasPrefix(string(s), "e:") }

func (s series) event() string { return strings.TrimPrefix(string(s), "e:") }

// exposureSeries holds those whom the hash first assigned to one side in a stretch or, for stretch 0, all
// who were served that value.
func exposureSeries(flag string, stretch int, on bool) series {
	return series("x:" + strconv.Itoa(stretch) + ":" + strconv.FormatBool(on) + ":" + flag)
}

const (
	checkinSeries series = "e:" + CheckinEvent
	activeSeries  series = "e:" + ActiveEvent
)

func (k shardKeys) bits(s series, day Day) string {
	return string(k) + "bits:" + day.String() + ":" + string(s)
}
func (k shardKeys) tallies(s series) string { return string(k) + "tallies:" + string(s) }
func (k shardKeys) firsts(s series) string  { return string(k) + "firsts:" + string(s) }

// day lists the three keys that a write to one day of a series touches, in the order that scripts expect.
func (k shardKeys) day(s series, day Day) []string {
	return []string{k.bits(s, day), k.tallies(s), k.firsts(s)}
}

// allKeys is the glob of a store's keys.
func allKeys(prefix string) string { return prefix + ":{*" }

// keyName is a key's name, taken apart.
type keyName struct {
	shard      int // 0 for a meta key
	kind, rest string
}

func parseKey(key string) (k keyName) {
	_, key, _ = strings.Cut(key, "{")
	tag, key, _ := strings.Cut(key, "}:")
	k.shard, _ = strconv.Atoi(tag)
	k.kind, k.rest, _ = strings.Cut(key, ":")
	return k
}

func (k keyName) inSeries() bool {
	return k.kind == "bits" || k.kind == "tallies" || k.kind == "firsts"
}

// seriesAndDay reads the name of a day's bitmap, or of a series' tallies or first days, which have no day.
func (k keyName) seriesAndDay() (series, Day) {
	if k.kind != "bits" {
		return series(k.rest), 0
	}
	date, name, _ := strings.Cut(k.rest, ":")
	day, _ := ParseDay(date)
	return series(name), day
}
