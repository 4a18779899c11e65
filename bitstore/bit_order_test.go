package bitstore_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestBitOrderIsRediss(t *testing.T) {
	t.Parallel()
	client := redistest.Client(t, redistest.Options().URL)
	offsets := rand.New(rand.NewPCG(1, 2)).Perm(299)[:60]
	slices.Sort(offsets)
	var built bitset.Set
	for _, offset := range offsets {
		client.SetBit(ctx, "by-redis", int64(offset), 1)
		built.Add(offset)
	}
	read := bitset.FromBytes([]byte(client.Get(ctx, "by-redis").Val()))
	if got := slices.Collect(read.All()); !slices.Equal(got, offsets) {
		t.Errorf("read %v, want %v", got, offsets)
	}
	client.Set(ctx, "by-go", built.Bytes(), 0)
	for offset := range 400 {
		want := slices.Contains(offsets, offset)
		if (client.GetBit(ctx, "by-go", int64(offset)).Val() == 1) != want || read.Has(offset) != want {
			t.Errorf("offset %d is not %v", offset, want)
		}
	}
}
