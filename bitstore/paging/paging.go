// Package paging names a part of a list.
package paging

// Page selects a part of a list.
type Page struct {
	Offset int
	Limit  int // 50 by default, 1,000 at most
}

// MaxLimit is the size of the largest page.
const MaxLimit = 1000
