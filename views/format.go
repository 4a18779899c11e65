package views

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/words"
)

// number is the same in English and in Chinese.
func number(n int) string { return words.English.Number(n) }

// tenths returns a share as a percentage, to one decimal.
func tenths(share float64) float64 { return math.Round(share*1000) / 10 }

func percent(share float64) string { return fmt.Sprintf("%.1f%%", tenths(share)) }

func percentOrDash(share *float64) string {
	if share == nil {
		return "–"
	}
	return percent(*share)
}

func decimal(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

func longDate(ctx context.Context, day bitstore.Day) string { return language(ctx).Date(day) }

func dateRange(ctx context.Context, from, to bitstore.Day) string {
	return language(ctx).Range(from, to)
}

func monthOf(day bitstore.Day) string { return day.Time().Format("2006-01") }

func periodLabel(period bitstore.Period, start bitstore.Day) string {
	if period == bitstore.Monthly {
		return monthOf(start)
	}
	return start.String()
}

func moment(ctx context.Context, t time.Time) string {
	return language(ctx).Moment(t.In(shell(ctx).Now.Location()))
}

func mapped[T, R any](items []T, convert func(T) R) (converted []R) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
