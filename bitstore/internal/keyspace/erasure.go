package keyspace

import "context"

// Erasure says how a user is taken out of a kind's keys. It has a Step, a function, or neither.
type Erasure struct {
	// Step is what a script does to each listed key: "bit", "listed", "field", "member", "bytes", "around" or "whole".
	Step string
	// Fill gives the bytes that replace the user's.
	Fill func() []byte
	// Atomic does the step in the same script that removes the user's ID.
	Atomic bool
	// Again does an atomic step once more afterwards, for keys that may have been listed since.
	Again bool

	// ByOffset runs after every kind's step, so it may remove an index by which kinds with a step are listed.
	ByOffset func(ctx context.Context, v View, keys []Key, offset int) error
	// ByID runs last: in the user's shard, and then in the meta shard.
	ByID func(ctx context.Context, v View, key Key, user string) error

	declared bool
}

// The usual erasures.
var (
	// HoldsNoUser is for keys with nothing to erase.
	HoldsNoUser = Erasure{declared: true}
	// ErasedWithAnother is for keys that the erasure of another kind also changes.
	ErasedWithAnother = Erasure{declared: true}
	// ClearBit is for a bitmap by offset.
	ClearBit = Erasure{Step: "bit", declared: true}
	// Unlist is for a list of offsets.
	Unlist = Erasure{Step: "listed", declared: true}
	// DeleteField is for a hash by offset.
	DeleteField = Erasure{Step: "field", declared: true}
	// RemoveMember is for a sorted set of IDs. It is atomic, because the ID may be used again at once.
	RemoveMember = Erasure{Step: "member", Atomic: true, declared: true}
)

// Overwrite is for a string that has the same number of bytes for each offset.
func Overwrite(fill func() []byte) Erasure { return Erasure{Step: "bytes", Fill: fill, declared: true} }

// OverwriteAround is [Overwrite] apart from some of the user's bytes, which another erasure needs.
func OverwriteAround(start, width int, fill func() []byte) Erasure {
	return Erasure{Step: "around", Fill: func() []byte { return append([]byte{byte(start), byte(width)}, fill()...) }, declared: true}
}

// Replace is for a key that can be rebuilt. Without fill it is deleted.
func Replace(fill func() []byte) Erasure { return Erasure{Step: "whole", Fill: fill, declared: true} }

// Zero overwrites a user's bytes with zeros.
func Zero(width int) Erasure { return Overwrite(func() []byte { return make([]byte, width) }) }

// AtOnce makes a step atomic with the removal of the user's ID.
func (e Erasure) AtOnce() Erasure {
	e.Atomic = true
	return e
}

// Twice makes a step atomic with the removal of the user's ID, and repeats it afterwards.
func (e Erasure) Twice() Erasure {
	e.Atomic = true
	e.Again = true
	return e
}

// EraseByOffset is for keys that no step fits, and that hold offsets.
func EraseByOffset(erase func(ctx context.Context, v View, keys []Key, offset int) error) Erasure {
	return Erasure{ByOffset: erase, declared: true}
}

// EraseByID is for keys that no step fits, and that hold IDs.
func EraseByID(erase func(ctx context.Context, v View, key Key, user string) error) Erasure {
	return Erasure{ByID: erase, declared: true}
}
