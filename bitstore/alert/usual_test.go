package alert

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// steady returns days with a weekly rhythm, slow growth, and noise of its own and from counting.
func steady(random *rand.Rand, days int, users, noise float64) (counts []int) {
	for day := range days {
		weekday := []float64{1, 1.05, 1, 0.95, 0.9, 0.6, 0.55}[day%7]
		mean := users * weekday * math.Pow(1.001, float64(day)) * math.Exp(noise*random.NormFloat64())
		counts = append(counts, int(mean+math.Sqrt(mean)*random.NormFloat64()+0.5))
	}
	return counts
}

func TestAYearOfSteadyDaysHasFewFalseAlerts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, users := range []float64{30, 1000, 100_000} {
		for _, noise := range []float64{0, 0.02, 0.04, 0.1} {
			for range 5 {
				days, alerts, missed := steady(random, 365, users, noise), 0, 0
				for day := 1; day <= len(days); day++ {
					history := slices.Clone(days[max(day-historyDays, 0):day])
					if _, isNew := judge(history, farWhenOver); isNew {
						alerts++
					}
					history[len(history)-1] = days[day-1] * 7 / 10
					if _, isNew := judge(history, farWhenOver); !isNew && day > 56 {
						missed++
					}
				}
				if alerts > 2 || users >= 1000 && noise <= 0.02 && missed > 3 || users >= 100_000 && noise <= 0.04 && missed > 3 {
					t.Errorf("%.0f users with noise of %.2f: %d false alerts, and %d of 309 drops of 30%% were missed",
						users, noise, alerts, missed)
				}
			}
		}
	}
}
