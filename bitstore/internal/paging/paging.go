// Package paging reads lists a page at a time.
package paging

import (
	"cmp"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Page selects a part of a list.
type Page struct {
	Offset int
	Limit  int // 50 by default, 1,000 at most
}

// MaxLimit is the size of the largest page.
const MaxLimit = 1000

// Checked returns the page with its default filled in.
func Checked(p Page) (Page, error) {
	p.Limit = cmp.Or(p.Limit, 50)
	if p.Offset < 0 {
		return p, fault.Input("offset", "offset_negative", "the offset cannot be negative")
	}
	return p, valid.Range("limit", "the limit", p.Limit, 1, MaxLimit)
}
