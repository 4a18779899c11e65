// Package stats compares two shares.
package stats

import "math"

// z leaves 2.5% in each tail of the normal distribution.
const z = 1.959963984540054

// wilson returns a share with its 95% score interval.
func wilson(hits, size int) (share, low, high float64) {
	n := float64(size)
	share = float64(hits) / n
	centre, spread := share+z*z/(2*n), z*math.Sqrt(share*(1-share)/n+z*z/(4*n*n))
	return share, (centre - spread) / (1 + z*z/n), (centre + spread) / (1 + z*z/n)
}

// Difference returns the first share less the second, with Newcombe's 95% score interval, which unlike the
// textbook one holds up for rare events. With an empty group the difference could be anything.
func Difference(hits1, size1, hits2, size2 int) (difference, low, high float64) {
	if size1 == 0 || size2 == 0 {
		return 0, -1, 1
	}
	p1, low1, high1 := wilson(hits1, size1)
	p2, low2, high2 := wilson(hits2, size2)
	return p1 - p2, p1 - p2 - math.Hypot(p1-low1, high2-p2), p1 - p2 + math.Hypot(high1-p1, p2-low2)
}
