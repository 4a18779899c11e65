// Package sample invents the demo's app: its users, their last 120 days, and its settings.
package sample

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
)

const (
	days  = 120
	users = 4000
)

// person is one invented user's habits.
type person struct {
	id       string
	joined   int     // days after the first
	lifetime int     // days until they churn
	habit    float64 // the chance of opening the app on a day, once the novelty has worn off
	devoted  bool    // guards their streak
}

func invent(random *rand.Rand, n int) person {
	p := person{
		id: fmt.Sprint(100_000 + n*37 + random.IntN(37)),
		// Sign-ups grow steadily, to about three times the first days' rate.
		joined:   int(days * (math.Sqrt(1+8*random.Float64()) - 1) / 2),
		lifetime: 1 + int(random.ExpFloat64()*[]float64{1.5, 12, 150}[random.IntN(3)]),
		habit:    0.15 + 0.6*random.Float64(),
	}
	if random.IntN(30) == 0 {
		p.devoted, p.lifetime, p.habit = true, days, 0.96+0.04*random.Float64()
	}
	return p
}

// opens decides whether the person opens the app on a day, some days after joining.
func (p person) opens(random *rand.Rand, day bitstore.Day, age int) bool {
	chance := p.habit + (1-p.habit)*0.5*math.Exp(-float64(age)/4)
	if weekday := day.Time().Weekday(); !p.devoted && (weekday == time.Saturday || weekday == time.Sunday) {
		chance *= 0.72
	}
	return age == 0 || (age < p.lifetime && random.Float64() < chance) || random.IntN(250) == 0
}

// Load fills an empty store. The history goes through the same bulk path as an imported file.
func Load(ctx context.Context, store *bitstore.Store) error {
	random := rand.New(rand.NewPCG(1, 2))
	history, today := store.NewImport(), store.Today()
	var here []string // those who have been in today
	for n := range users {
		p := invent(random, n)
		joined := today - days + 1 + bitstore.Day(p.joined)
		for day := joined; day <= today; day++ {
			if !p.opens(random, day, int(day-joined)) || (day == today && random.IntN(5) == 0) {
				continue
			}
			for _, event := range p.session(random, day == today) {
				if err := history.Add(p.id, event, day); err != nil {
					return err
				}
			}
			if day == today {
				here = append(here, p.id)
			}
		}
	}
	if _, err := history.Commit(ctx, nil); err != nil {
		return err
	}
	return furnish(ctx, store, here)
}

// session returns what the person does in the app on one day.
func (p person) session(random *rand.Rand, isToday bool) []string {
	events := []string{bitstore.ActiveEvent}
	if (p.devoted || random.Float64() < 0.45+p.habit/2) && (!isToday || random.IntN(3) > 0) {
		events = append(events, bitstore.CheckinEvent)
	}
	for i, event := range []string{"lesson finished", "shared", "purchase"} {
		if random.Float64() < []float64{0.55, 0.09, 0.04}[i] {
			events = append(events, event)
		}
	}
	return events
}
