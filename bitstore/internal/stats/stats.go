// Package stats compares two shares.
package stats

import "math"

// Quantile leaves a share in the upper tail of the normal distribution.
func Quantile(tail float64) float64 { return math.Sqrt2 * math.Erfcinv(2*tail) }

// wilson returns a share with its score interval. zz is the square of z.
func wilson(z, zz float64, hits, size int) (share, low, high float64) {
	n := float64(size)
	share = float64(hits) / n
	centre, spread := share+zz/(2*n), z*math.Sqrt(share*(1-share)/n+zz/(4*n*n))
	return share, (centre - spread) / (1 + zz/n), (centre + spread) / (1 + zz/n)
}

// Difference returns the first share less the second, with Newcombe's 95% score interval, which unlike the
// textbook one holds up for rare events. With an empty group the difference could be anything.
func Difference(hits1, size1, hits2, size2 int) (difference, low, high float64) {
	return DifferenceAmong(1, hits1, size1, hits2, size2)
}

// DifferenceAmong is [Difference] for one of several, whose intervals hold all together 95 times in 100 (Bonferroni).
func DifferenceAmong(comparisons, hits1, size1, hits2, size2 int) (difference, low, high float64) {
	const usual = 1.959963984540054 // as a constant, so that the API's figures keep their last digit
	z, zz := usual, usual*usual
	if comparisons > 1 {
		z = Quantile(0.025 / float64(comparisons))
		zz = z * z
	}
	if size1 == 0 || size2 == 0 {
		return 0, -1, 1
	}
	p1, low1, high1 := wilson(z, zz, hits1, size1)
	p2, low2, high2 := wilson(z, zz, hits2, size2)
	return p1 - p2, p1 - p2 - math.Hypot(p1-low1, high2-p2), p1 - p2 + math.Hypot(high1-p1, p2-low2)
}
