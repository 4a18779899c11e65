package sdk

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/internal/intake"
	"github.com/punchcard-app/punchcard/internal/words"
)

// inTransit is too short to be a wrong clock. Correcting by it would only move a time of midnight to another day.
const inTransit = time.Minute

// corrected moves a time by how far the sender's clock was off when it sent the request, if that is known.
func corrected(t time.Time, sentAt gjson.Result, now time.Time) time.Time {
	if !sentAt.Exists() {
		return t
	}
	if sent, err := parseTime(sentAt); err == nil && now.Sub(sent).Abs() > inTransit {
		return t.Add(now.Sub(sent))
	}
	return t
}

// readTime takes when a message says that it happened, and when the sender says that it was sent.
func readTime(m *intake.Message, value, sentAt gjson.Result, now time.Time) {
	var err error
	m.Time, err = timeOf(value, gjson.Result{}, now)
	m.Fail(err)
	if sentAt.Exists() {
		m.AppTime, _ = timeOf(value, sentAt, now) // it fails only as the first did
	}
}

// timeOf reads when something happened. No time is now, and so is a later one, as only a wrong clock gives that.
func timeOf(value, sentAt gjson.Result, now time.Time) (time.Time, error) {
	if value.String() == "" {
		return now, nil
	}
	t, err := parseTime(value)
	if err != nil {
		return now, err
	}
	t = corrected(t, sentAt, now)
	if t.After(now) {
		return now, nil
	}
	return t, nil
}

// parseTime reads ISO 8601, or Unix time in seconds or milliseconds.
func parseTime(value gjson.Result) (time.Time, error) {
	const firstInMillis, pastAll = 1e11, 1e14 // as seconds, the first is in the year 5138
	number, err := strconv.ParseFloat(value.String(), 64)
	isDate := value.Type == gjson.String && len(value.Str) == len("20060102")
	switch {
	case err != nil || isDate || !(number > 0 && number < pastAll):
		return parseISO(value.String())
	case number < firstInMillis:
		number *= 1000
	}
	return time.UnixMilli(int64(number)), nil
}

// isoLayouts has each form of the clock with each form of the offset. A fraction of a second needs none.
var isoLayouts = func() (layouts []string) {
	for _, clock := range []string{"2006-1-2T15:04:05", "2006-1-2T15:04", "2006-1-2T15", "20060102T150405", "20060102T1504"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", ""} {
			layouts = append(layouts, clock+offset)
		}
	}
	return append(layouts, "2006-1-2", "20060102")
}()

func parseISO(text string) (time.Time, error) {
	tidy := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range isoLayouts {
		if t, err := time.Parse(layout, tidy); err == nil && t.Year() > 1 && t.Year() < 9999 {
			return t, nil
		}
	}
	return time.Time{}, words.Errorf("%.60q is not an ISO 8601 time", text)
}
