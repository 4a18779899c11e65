package member

import (
	"bytes"
	"testing"
)

// FuzzRecords needs each byte to be in one field.
func FuzzRecords(f *testing.F) {
	f.Add([]byte("0123456789abcdefghijklmnopqrstuv\xffxyzABCD"))
	f.Add([]byte("short"))
	f.Fuzz(func(t *testing.T, stored []byte) {
		want := make([]byte, 40)
		copy(want, stored)
		if want[32] != 255 { // only this value means a block
			want[32] = 0
		}
		if got := PackRecord(ParseRecord(string(stored))); !bytes.Equal(got, want) {
			t.Errorf("%x came back as %x", stored, got)
		}
	})
}
