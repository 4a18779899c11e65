package sdk

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// FuzzEncodedData holds the reader against the standard library's writers, and then feeds it anything.
func FuzzEncodedData(f *testing.F) {
	f.Add("张三>>>???")
	f.Add("W3siZXZlbnQiOiJhIn1d")
	f.Fuzz(func(t *testing.T, text string) {
		want, _ := json.Marshal([]string{text})
		padded := base64.StdEncoding.EncodeToString(want)
		forURLs := base64.RawURLEncoding.EncodeToString(want)
		for _, data := range []string{string(want), padded, strings.ReplaceAll(padded, "+", " "), forURLs} {
			if got, err := parseData(data); err != nil || got.Raw != string(want) {
				t.Errorf("%s was read as %s, %v", data, got.Raw, err)
			}
		}
		if got, err := parseData(text); err == nil && !got.IsObject() && !got.IsArray() {
			t.Errorf("%q was read as %s", text, got.Raw)
		}
	})
}

// FuzzTimes does the same for times.
func FuzzTimes(f *testing.F) {
	f.Add(uint32(1767657599), int8(32), `"2026-01-05 10:00:00.5+08"`, "1767657599000")
	now := time.Date(2026, 1, 15, 9, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, seconds uint32, quarters int8, anything, sentAt string) {
		want := time.Unix(int64(seconds)+1e9, 0).In(time.FixedZone("", int(quarters)%56*15*60))
		for _, written := range []string{
			strconv.FormatInt(want.Unix(), 10),
			strconv.FormatInt(want.UnixMilli(), 10),
			strconv.Quote(want.Format(time.RFC3339)),
			strconv.Quote(want.Format("20060102T150405Z0700")),
			strconv.Quote(want.UTC().Format(time.DateTime)),
		} {
			if got, err := parseTime(gjson.Parse(written)); err != nil || !got.Equal(want) {
				t.Errorf("%s was read as %v, %v", written, got, err)
			}
		}
		if got, _ := timeOf(gjson.Parse(anything), gjson.Parse(sentAt), now); got.After(now) {
			t.Errorf("%s, sent at %s, was read as %v", anything, sentAt, got)
		}
	})
}

func FuzzContextsInQueries(f *testing.F) {
	f.Add("userId=ada&properties[plan]=pro&properties%5Ba.b%5D=%22&appName=shop")
	f.Fuzz(func(t *testing.T, text string) {
		query, _ := url.ParseQuery(text) // it keeps what it can read
		if context := contextInQuery(query); !context.IsObject() || !json.Valid([]byte(context.Raw)) {
			t.Errorf("%q was read as %s", text, context.Raw)
		}
	})
}
