// Package lru is a cache of versioned values, bounded by their size in bytes.
package lru

import (
	"container/list"
	"sync"
)

// entryOverhead is about what the map and the list spend on one entry.
const entryOverhead = 160

type entry[V any] struct {
	key, version string
	value        V
	size         int
}

// Cache keeps one version of each key. It is safe for concurrent use.
type Cache[V any] struct {
	mu      sync.Mutex
	room    int
	byKey   map[string]*list.Element
	recency list.List
}

// New returns a cache that holds at most limit bytes.
func New[V any](limit int) *Cache[V] {
	return &Cache[V]{room: limit, byKey: map[string]*list.Element{}}
}

// Get returns the value of key if it was stored at that version.
func (c *Cache[V]) Get(key, version string) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.byKey[key]
	if element == nil {
		return value, false
	}
	e := element.Value.(*entry[V])
	if e.version != version {
		return value, false
	}
	c.recency.MoveToFront(element)
	return e.value, true
}

// Put stores value, and drops the least recently used entries to make room.
func (c *Cache[V]) Put(key, version string, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byKey[key]; old != nil {
		c.drop(old)
	}
	e := &entry[V]{key: key, version: version, value: value, size: size + len(key) + entryOverhead}
	c.byKey[key] = c.recency.PushFront(e)
	c.room -= e.size
	for c.room < 0 && c.recency.Len() > 0 {
		c.drop(c.recency.Back())
	}
}

func (c *Cache[V]) drop(element *list.Element) {
	e := c.recency.Remove(element).(*entry[V])
	delete(c.byKey, e.key)
	c.room += e.size
}
