package stats

import (
	"math"
)

// Sample has the sums over a group's users of what each has cost, and of whether they stayed.
type Sample struct {
	Users, Stayed                  int
	Cost, SquaredCost, StayersCost float64
}

// Add adds a user.
func (s *Sample) Add(cost float64, hasStayed bool) {
	s.Users++
	s.Cost += cost
	s.SquaredCost += cost * cost
	if hasStayed {
		s.Stayed++
		s.StayersCost += cost
	}
}

// Merge adds other users.
func (s *Sample) Merge(other Sample) {
	s.Users += other.Users
	s.Stayed += other.Stayed
	s.Cost += other.Cost
	s.SquaredCost += other.SquaredCost
	s.StayersCost += other.StayersCost
}

// means has a sample's two means, with their variances and their covariance.
type means struct{ share, cost, ofShare, ofCost, ofBoth float64 }

func (s Sample) means() means {
	n := float64(s.Users)
	m := means{share: float64(s.Stayed) / n, cost: s.Cost / n}
	m.ofShare = m.share * (1 - m.share) / (n - 1)
	m.ofCost = max(s.SquaredCost/n-m.cost*m.cost, 0) / (n - 1)
	m.ofBoth = (s.StayersCost/n - m.cost*m.share) / (n - 1)
	return m
}

// Range is an estimate with its interval.
type Range struct{ Value, Low, High float64 }

// Lift is what a group gains over its control.
type Lift struct {
	Stayed Range   // as a share of its users
	Cost   float64 // for each user
	// Price is the cost for each extra user who stayed. It is nil unless the interval of Stayed leaves out zero.
	Price *Range
}

// Widening returns by how many standard errors an interval has to reach out, so that it holds at every look together,
// apart from some chance. It is the bound of [Table.EverDiffers], for both directions.
func Widening(users1, users2, chance float64) float64 {
	gain := tuned * tuned / (1/users1 + 1/users2)
	return math.Sqrt((1 + gain) / gain * (math.Log(1+gain) + 2*math.Log(1/chance)))
}

// Compare needs groups of two users or more for its intervals.
// The price has Fieller's interval, as it is a ratio of two uncertain differences.
func Compare(group, control Sample, chance float64) Lift {
	g, c := group.means(), control.means()
	k := Widening(float64(group.Users), float64(control.Users), chance)
	stayed, cost := g.share-c.share, g.cost-c.cost
	reach := k * math.Sqrt(g.ofShare+c.ofShare)
	lift := Lift{Stayed: Range{Value: stayed, Low: stayed - reach, High: stayed + reach}, Cost: cost}
	a := stayed*stayed - reach*reach
	if a <= 0 {
		return lift
	}
	b := cost*stayed - k*k*(g.ofBoth+c.ofBoth)
	spread := math.Sqrt(max(b*b-a*(cost*cost-k*k*(g.ofCost+c.ofCost)), 0))
	lift.Price = &Range{Value: cost / stayed, Low: (b - spread) / a, High: (b + spread) / a}
	return lift
}
