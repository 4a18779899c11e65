package stats

import (
	"math"
)

// Table is how many of each of two groups did something.
type Table struct{ Hits1, Size1, Hits2, Size2 int }

// Phi is the correlation between being in the first group and doing it, or 0 if nothing varies.
func (t Table) Phi() float64 {
	n1, n2, hits := float64(t.Size1), float64(t.Size2), float64(t.Hits1+t.Hits2)
	spread := math.Sqrt(n1 * n2 * hits * (n1 + n2 - hits))
	if spread == 0 {
		return 0
	}
	return (float64(t.Hits1)*n2 - float64(t.Hits2)*n1) / spread
}

// Chance is the p-value of the G-test, which stays closer to the truth than Pearson's far out in the tail.
func (t Table) Chance() float64 {
	share := float64(t.Hits1+t.Hits2) / float64(t.Size1+t.Size2)
	g := deviance(t.Hits1, t.Size1, share) + deviance(t.Hits2, t.Size2, share)
	return math.Erfc(math.Sqrt(max(g, 0) / 2))
}

// deviance is twice the log of how much better a group's own share explains it than another share.
func deviance(hits, size int, share float64) float64 {
	term := func(seen int, expected float64) float64 {
		if seen == 0 {
			return 0
		}
		return 2 * float64(seen) * math.Log(float64(seen)/expected)
	}
	return term(hits, float64(size)*share) + term(size-hits, float64(size)*(1-share))
}
