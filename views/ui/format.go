package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/internal/words"
)

// Number is the same in English and in Chinese.
func Number(n int) string { return words.English.Number(n) }

// Tenths returns a share as a percentage, to one decimal.
func Tenths(share float64) float64 { return math.Round(share*1000) / 10 }

func Percent(share float64) string { return fmt.Sprintf("%.1f%%", Tenths(share)) }

func PercentOrDash(share *float64) string {
	if share == nil {
		return "–"
	}
	return Percent(*share)
}

func Decimal(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

func LongDate(ctx context.Context, day civil.Day) string { return Language(ctx).Date(day) }

func DateRange(ctx context.Context, from, to civil.Day) string {
	return Language(ctx).Range(from, to)
}

func MonthOf(day civil.Day) string { return day.Time().Format("2006-01") }

func PeriodLabel(period civil.Period, start civil.Day) string {
	if period == civil.Monthly {
		return MonthOf(start)
	}
	return start.String()
}

func Moment(ctx context.Context, t time.Time) string {
	return Language(ctx).Moment(t.In(ShellOf(ctx).Now.Location()))
}

func Mapped[T, R any](items []T, convert func(T) R) (converted []R) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func Either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func Ratio(part, whole int) string {
	return Either(whole == 0, "–", Percent(float64(part)/float64(max(whole, 1))))
}

func Signed(points int) string { return Either(points < 0, "−"+Number(-points), "+"+Number(points)) }

func HourText(hour int) string { return fmt.Sprintf("%02d:00", hour) }

func JSONOf[T any](value T) string {
	text, _ := json.Marshal(value) // it fails only for a value that the store then refuses
	return string(text)
}
