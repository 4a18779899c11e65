// Package quietlog keeps a fault that repeats from filling the log.
package quietlog

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"
	"unicode"
)

// maxFaults bounds memory. Further kinds of fault are logged each time.
const maxFaults = 1000

// Handler logs a warning or an error at once the first time. While it repeats, it logs the latest one
// once in each period, with their number as "repeats".
type Handler struct {
	slog.Handler
	period time.Duration
	mu     sync.Mutex
	faults map[string]*repeats
}

type repeats struct {
	count  int
	latest slog.Record
}

// New wraps a handler.
func New(next slog.Handler, period time.Duration) *Handler {
	return &Handler{Handler: next, period: period, faults: map[string]*repeats{}}
}

// faultOf leaves out digits, as ports, sizes and addresses differ from one time to the next.
func faultOf(r slog.Record) string {
	text := r.Message
	for a := range r.Attrs {
		if a.Key == "error" {
			text += a.Value.String()
		}
	}
	return strings.Map(func(c rune) rune {
		if unicode.IsDigit(c) {
			return -1
		}
		return c
	}, fmt.Sprintf("%.1000s", text))
}

// Handle is part of [slog.Handler].
func (h *Handler) Handle(ctx context.Context, r slog.Record) error {
	if r.Level >= slog.LevelWarn && h.isRepeat(r) {
		return nil
	}
	return h.Handler.Handle(ctx, r)
}

func (h *Handler) isRepeat(r slog.Record) bool {
	fault := faultOf(r)
	h.mu.Lock()
	defer h.mu.Unlock()
	seen := h.faults[fault]
	if seen != nil {
		seen.count++
		seen.latest = r.Clone()
	} else if len(h.faults) < maxFaults {
		h.faults[fault] = &repeats{}
		time.AfterFunc(h.period, func() { h.endPeriod(fault) })
	}
	return seen != nil
}

func (h *Handler) endPeriod(fault string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.report(h.faults[fault]) {
		time.AfterFunc(h.period, func() { h.endPeriod(fault) })
	} else {
		delete(h.faults, fault)
	}
}

func (h *Handler) report(seen *repeats) (reported bool) {
	if seen.count == 0 {
		return false
	}
	seen.latest.AddAttrs(slog.Int("repeats", seen.count))
	_ = h.Handler.Handle(context.Background(), seen.latest) // there is nowhere else to say so
	seen.count = 0
	return true
}

// Flush logs the repeats that have not been, before the program ends.
func (h *Handler) Flush() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, seen := range h.faults {
		h.report(seen)
	}
}
