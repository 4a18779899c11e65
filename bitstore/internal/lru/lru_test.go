package lru_test

import (
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/internal/lru"
)

func TestTheLeastRecentlyUsedGoes(t *testing.T) {
	cache := lru.New[int](25_000)
	cache.Put("a", "v1", 1, 10_000)
	cache.Put("b", "v1", 2, 10_000)
	cache.Put("b", "v2", 3, 10_000)
	if _, stale := cache.Get("b", "v1"); stale {
		t.Error("an old version was found")
	}
	cache.Get("a", "v1")
	cache.Put("c", "v1", 4, 10_000)
	a, _ := cache.Get("a", "v1")
	_, keptB := cache.Get("b", "v2")
	if c, _ := cache.Get("c", "v1"); a != 1 || keptB || c != 4 {
		t.Errorf("a = %d, b kept = %v, c = %d", a, keptB, c)
	}
}
