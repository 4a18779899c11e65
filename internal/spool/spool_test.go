package spool

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

func open(t *testing.T, dir string) *Spool {
	t.Helper()
	s, err := Open(dir, "the store", 10)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestEntriesWaitInOrderWithinTheLimit(t *testing.T) {
	dir := t.TempDir()
	first, second := open(t, dir), open(t, dir)
	outcomes := fmt.Sprint(first.add([]byte("one")), first.add([]byte("two")), first.add([]byte("too much")) != nil, second.add([]byte("three")))
	if outcomes != "<nil> <nil> true <nil>" || errors.Join(first.Close(), second.Close()) != nil {
		t.Fatal(outcomes)
	}
	s, seen := open(t, dir), []string{}
	for _, refused := range []string{"two", ""} {
		_, _ = s.drain(func(entry []byte) error {
			if seen = append(seen, string(entry)); string(entry) == refused {
				return errors.New("not now")
			}
			return nil
		})
	}
	if want := []string{"one", "two", "two", "three"}; !slices.Equal(seen, want) || s.Len() != 0 || s.add([]byte("ten bytes.")) != nil {
		t.Errorf("saw %v with %d left, want %v", seen, s.Len(), want)
	}
}
