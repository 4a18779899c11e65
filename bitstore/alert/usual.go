package alert

import (
	"math"
	"slices"
)

const (
	// historyDays gives eight weeks of days that can each be compared with the four weeks before them.
	historyDays = 84
	unknown     = -1

	// How many standard deviations are far. A day that is not over is looked at several times, so it has to be further.
	farWhenOver, farSoFar = 3.6, 4.3
	// A smaller change is not worth a message, however steady the figure is.
	leastChange = 0.15
)

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// logOf makes changes relative, and takes a day without users.
func logOf(users int) float64 { return math.Log(float64(users) + 0.5) }

// surprise compares a day with the same weekday of the four weeks before it, of which it needs two.
func surprise(days []int, day int) (change float64, found bool) {
	var earlier []float64
	for i := day - 7; i >= max(day-28, 0); i -= 7 {
		if days[i] != unknown {
			earlier = append(earlier, logOf(days[i]))
		}
	}
	if len(earlier) < 2 || days[day] == unknown {
		return 0, false
	}
	return logOf(days[day]) - median(earlier), true
}

// judge says whether the last of some days is far from its usual, by how far the earlier ones were from theirs.
// A change that only goes on from the day before is not new. It needs three weeks.
func judge(days []int, far float64) (usual int, isNew bool) {
	var earlier []float64
	last := len(days) - 1
	for day := max(last-56, 0); day < last; day++ {
		if change, found := surprise(days, day); found {
			earlier = append(earlier, change)
		}
	}
	change, found := surprise(days, last)
	if !found || len(earlier) < 7 {
		return 0, false
	}
	growth, spread := centreAndSpread(earlier)
	expected := math.Exp(logOf(days[last]) - change + growth)
	far += (far*far*far + far) / float64(4*len(earlier)) // Student's t, as the spread is only an estimate
	// Few users vary by chance alone, even after a calm month. The fewer they are, the more they vary.
	fewest := min(expected, math.Sqrt(expected*(float64(days[last])+0.5)))
	limit := max(far*spread, far*math.Sqrt(1.3/fewest), -math.Log(1-leastChange))
	yesterday, _ := surprise(days, last-1)
	goesOn := math.Abs(yesterday-growth) > limit && math.Abs(change-yesterday) < limit
	return int(expected), math.Abs(change-growth) > limit && !goesOn && max(int(expected), days[last]) >= 10
}

// centreAndSpread lets no outage or holiday count for more than three deviations.
func centreAndSpread(values []float64) (centre, spread float64) {
	const deviationsPerMedian = 1.4826
	centre = median(values)
	distances := make([]float64, len(values))
	for i, value := range values {
		distances[i] = math.Abs(value - centre)
	}
	most := 3 * deviationsPerMedian * median(distances)
	for _, distance := range distances {
		spread += math.Pow(min(distance, most), 2)
	}
	return centre, math.Sqrt(spread / float64(len(values)-1))
}

// hasStopped takes how many users came in one phase of time on some days. It needs three days before the last.
func hasStopped(days []int) bool {
	earlier := slices.DeleteFunc(slices.Clone(days[max(len(days)-8, 0):len(days)-1]), func(users int) bool { return users == unknown })
	return days[len(days)-1] == 0 && len(earlier) >= 3 && slices.Min(earlier) >= 10
}
