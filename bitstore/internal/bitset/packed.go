package bitset

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
)

// A packed set is the shorter of two forms, and is empty for an empty set. It is a stored format.
//   - A zero, then the bitmap without its trailing zeros.
//   - The number of words that the set needs, then how many offsets are left out before each member. All are uvarints.

// maxWords is the largest bitmap that Redis can hold.
const maxWords = 1 << 26

var errDamaged = errors.New("it is not a packed set")

// AppendPacked appends the set's packed form to b.
func (s Set) AppendPacked(b []byte) []byte {
	s = s.Trimmed()
	if len(s) == 0 {
		return b
	}
	start := len(b)
	bitmapBytes := 1 + len(s)*8 - bits.LeadingZeros64(s[len(s)-1])/8
	if s.Count() < bitmapBytes {
		b = binary.AppendUvarint(b, uint64(len(s)))
		next := 0
		for offset := range s.All() {
			b = binary.AppendUvarint(b, uint64(offset-next))
			next = offset + 1
		}
		if len(b)-start < bitmapBytes {
			return b
		}
	}
	return append(append(b[:start], 0), s.Bytes()[:bitmapBytes-1]...)
}

// Trimmed returns the set without its trailing words of zeros.
func (s Set) Trimmed() Set {
	for len(s) > 0 && s[len(s)-1] == 0 {
		s = s[:len(s)-1]
	}
	return s
}

// AppendUnpacked appends the words of a packed set to s.
func (s Set) AppendUnpacked(packed []byte) (Set, error) {
	words, at := binary.Uvarint(packed)
	switch {
	case len(packed) == 0:
		return s, nil
	case at <= 0 || words > maxWords:
		return nil, errDamaged
	case words == 0:
		return s.appendBitmap(packed[at:]), nil
	}
	s = append(s, make(Set, words)...)
	added := s[len(s)-int(words):]
	for offset := uint64(0); at < len(packed); offset++ {
		gap, width := uint64(packed[at]), 1
		if gap >= 0x80 {
			gap, width = binary.Uvarint(packed[at:])
		}
		offset += gap
		if width <= 0 || offset>>6 >= uint64(len(added)) {
			return nil, errDamaged
		}
		added[offset>>6] |= mask(int(offset))
		at += width
	}
	return s, nil
}

func (s Set) appendBitmap(b []byte) Set {
	s = slices.Grow(s, (len(b)+7)/8)
	for ; len(b) >= 8; b = b[8:] {
		s = append(s, binary.LittleEndian.Uint64(b))
	}
	if len(b) > 0 {
		var tail [8]byte
		copy(tail[:], b)
		s = append(s, binary.LittleEndian.Uint64(tail[:]))
	}
	return s
}
