package web

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/handlers/api"
)

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.HistogramVec
}

func newMetrics(config Config) *metrics {
	m := &metrics{registry: prometheus.NewRegistry(), requests: prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "punchcard_request_seconds", Help: "How long requests took.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
	}, []string{"route", "status"})}
	gauge := func(name, help string, value func(context.Context) float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "punchcard_" + name, Help: help},
			func() float64 { return value(context.Background()) })
	}
	m.registry.MustRegister(m.requests, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		gauge("redis_up", "1 if Redis answers.", func(ctx context.Context) float64 {
			if config.Store.Ping(ctx) != nil {
				return 0
			}
			return 1
		}),
		gauge("replicas_waited", "Replicas of Redis that have to confirm each write.", func(ctx context.Context) float64 {
			return float64(config.Store.Maintenance.Replication(ctx).Waited)
		}),
		gauge("replicas_away", "Replicas of Redis that writes no longer wait for.", func(ctx context.Context) float64 {
			return float64(config.Store.Maintenance.Replication(ctx).Away)
		}),
		gauge("backup_age_seconds", "The age of the last good daily backup; +Inf if there is none.", backupAge(config.Store)),
		gauge("webhook_backlog", "Rewards that have not been delivered.", waiting(config.Store.Webhooks.Backlog)),
		gauge("reminder_backlog", "Reminders that have not been delivered.", waiting(config.Store.Webhooks.ReminderBacklog)))
	for cause := range config.Store.Drops.SinceStart() {
		m.registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "punchcard_dropped_total", Help: "What this server could not keep.",
			ConstLabels: prometheus.Labels{"cause": string(cause)},
		}, func() float64 { return float64(config.Store.Drops.SinceStart()[cause]) }))
	}
	if config.Spool != nil {
		m.registry.MustRegister(gauge("spooled_requests", "Requests that wait for Redis.",
			func(context.Context) float64 { return float64(config.Spool.Len()) }))
	}
	return m
}

// observe labels a request by its route's pattern, never by its path, which may hold a user's ID.
func (m *metrics) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		began, route := time.Now(), c.Request().Method+" "+c.Path()
		if err := next(c); err != nil {
			if errors.Is(err, echo.ErrNotFound) || errors.Is(err, echo.ErrMethodNotAllowed) {
				route = "none"
			}
			c.Error(err)
		}
		m.requests.WithLabelValues(route, strconv.Itoa(c.Response().Status)).Observe(time.Since(began).Seconds())
		return nil
	}
}

func (m *metrics) serve(store *bitstore.Store) echo.HandlerFunc {
	handler := echo.WrapHandler(promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return func(c echo.Context) error {
		if _, err := store.APIKeys.Authorize(c.Request().Context(), api.Bearer(c.Request()), access.ScopeRead); err != nil {
			return err
		}
		return handler(c)
	}
}

func waiting(read func(context.Context) (wallet.Backlog, error)) func(context.Context) float64 {
	return func(ctx context.Context) float64 {
		backlog, err := read(ctx)
		if err != nil {
			return math.NaN()
		}
		return float64(backlog.Waiting)
	}
}

func backupAge(store *bitstore.Store) func(context.Context) float64 {
	return func(ctx context.Context) float64 {
		last, err := store.Maintenance.LastBackup(ctx)
		switch {
		case err != nil:
			return math.NaN()
		case last.IsZero():
			return math.Inf(1)
		}
		return store.Now().Sub(last).Seconds()
	}
}
