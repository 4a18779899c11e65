package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/report"
)

const (
	eventCallers = 32
	eventNames   = 40
	eventsPath   = "/api/v1/events"
)

// wireFormat is how a client sends a batch of events.
type wireFormat struct{ path, batch, event string }

var (
	ownFormat     = wireFormat{path: eventsPath, batch: `{"events":[%s]}`, event: `{"user":"%s","event":"%s"}`}
	postHogFormat = wireFormat{
		path:  "/batch/",
		batch: `{"api_key":"` + adminToken + `","batch":[%s]}`,
		event: `{"distinct_id":"%s","event":"%s","properties":{"$lib":"posthog-node","$lib_version":"6.0.5"}}`,
	}
)

type eventRace struct {
	work, target string
	format       wireFormat
	batch        int
	requests     int // in a round
}

// events sends one day's events of known users, each by chance. The day is empty at first.
func (l *lab) events(ctx context.Context) error {
	users := min(l.users, 500_000)
	return l.onDisk(func() error {
		return with(ctx, l.options("events"), func(store *bitstore.Store) error {
			if err := seeYesterday(ctx, store, users); err != nil {
				return err
			}
			random := rand.New(rand.NewPCG(1, 2))
			for _, r := range []eventRace{
				{work: "Events over HTTP, each on disk, batches of 20", target: "≥ 0.7×", format: ownFormat, batch: 20,
					requests: users / 500},
				{work: "The same in batches of 1,000", target: "≥ 0.7×", format: ownFormat, batch: 1000, requests: users / 8000},
				{work: "The same from PostHog's SDK, batches of 20", format: postHogFormat, batch: 20, requests: users / 1000},
			} {
				if err := l.raceEvents(ctx, store, r, func() int { return random.IntN(users * eventNames) }); err != nil {
					return err
				}
			}
			return l.agreeOnEvents(ctx, store)
		})
	})
}

// seeYesterday makes users known as a running server would know them.
func seeYesterday(ctx context.Context, store *bitstore.Store, users int) error {
	all := make([]activity.Event, users)
	for n := range all {
		all[n] = activity.Event{User: userID(n), Time: store.Now().AddDate(0, 0, -1)}
	}
	for batch := range slices.Chunk(all, 10_000) {
		if err := store.Activity.Track(ctx, batch...); err != nil {
			return err
		}
	}
	return nil
}

func eventName(n int) string { return "event-" + strconv.Itoa(n%eventNames) }

func (f wireFormat) body(events []int) string {
	texts := make([]string, len(events))
	for i, n := range events {
		texts[i] = fmt.Sprintf(f.event, userID(n/eventNames), eventName(n))
	}
	return fmt.Sprintf(f.batch, strings.Join(texts, ","))
}

func (l *lab) raceEvents(ctx context.Context, store *bitstore.Store, r eventRace, pick func() int) error {
	const rounds = 11
	key, err := store.APIKeys.Create(ctx, access.APIKey{Name: r.work, Scopes: []access.Scope{access.ScopeEvents}})
	if err != nil {
		return err
	}
	r.format.batch = strings.Replace(r.format.batch, adminToken, key, 1)
	var ourBodies, theirBodies []string
	for range rounds * r.requests {
		events := make([]int, r.batch)
		for i := range events {
			events[i] = pick()
		}
		ourBodies = append(ourBodies, r.format.body(events))
		theirBodies = append(theirBodies, ownFormat.body(events))
	}
	ours, theirs := serve(store), httptest.NewServer(l.usualEventServer())
	defer ours.Close()
	defer theirs.Close()
	client := newClient()
	send := func(url string, bodies []string) func(int) error {
		return func(round int) error {
			return fromCallers(eventCallers, round*r.requests, (round+1)*r.requests, func(n int) error {
				_, err := fetch(ctx, client, http.MethodPost, url, key, bodies[n])
				return err
			})
		}
	}
	times, err := race(rounds, send(ours.URL+r.format.path, ourBodies), send(theirs.URL+eventsPath, theirBodies))
	if err != nil {
		return err
	}
	each := r.requests * r.batch
	l.row(r.work, perSecond(each, times[0]), perSecond(each, times[1]), ratio(times[1], times[0]), r.target)
	return nil
}

func (l *lab) usualEventKey(event string) string { return event + ":" + l.now().Format("20060102") }

// usualEventServer takes a user's number as their position. It sets a bit for the event, and one for DAU.
func (l *lab) usualEventServer() http.Handler {
	e := echo.New()
	e.POST(eventsPath, func(c echo.Context) error {
		var batch struct {
			Events []struct{ User, Event string }
		}
		if err := c.Bind(&batch); err != nil {
			return err
		}
		ctx, activeKey := c.Request().Context(), l.usualEventKey(activity.ActiveEvent)
		_, err := l.redis.Pipelined(ctx, func(p redis.Pipeliner) error {
			for _, event := range batch.Events {
				number, err := strconv.ParseInt(event.User, 10, 64)
				if err != nil {
					return err
				}
				p.SetBit(ctx, l.usualEventKey(event.Event), number-firstUser, 1)
				p.SetBit(ctx, activeKey, number-firstUser, 1)
			}
			return nil
		})
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, map[string]int{"accepted": len(batch.Events)})
	})
	return e
}

func (l *lab) agreeOnEvents(ctx context.Context, store *bitstore.Store) error {
	for _, event := range []string{activity.ActiveEvent, eventName(0), eventName(eventNames - 1)} {
		ours, err := store.Reports.Active(ctx, report.Query{Event: event, From: store.Today(), To: store.Today()})
		if err != nil {
			return err
		}
		theirs, err := l.redis.BitCount(ctx, l.usualEventKey(event), nil).Result()
		if err != nil {
			return err
		}
		if err := agree("the users of "+event, ours.Points[0].Users, int(theirs)); err != nil {
			return err
		}
	}
	return nil
}
