package importer_test

import (
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// withDecimalIDs returns a Parquet file whose one user is the number 7, with a scale.
func withDecimalIDs(scale int) string {
	schema := parquet.NewSchema("rows", parquet.Group{"date": parquet.String(), "user": parquet.Decimal(scale, 18, parquet.Int64Type)})
	var file strings.Builder
	w := parquet.NewWriter(&file, schema)
	must(w.WriteRows([]parquet.Row{{parquet.ValueOf("2026-01-05").Level(0, 0, 0), parquet.Int64Value(7).Level(0, 0, 1)}}))
	must(0, w.Close())
	return file.String()
}

func TestTheScaleOfADecimalHasALimit(t *testing.T) {
	expectAll(t, map[string]reading{
		"a usual one": {withDecimalIDs(2), options{}, "0.07 2026-01-05"},
		"a huge one":  {withDecimalIDs(2e9), options{}, "refused: cannot be read as Parquet"},
		"below zero":  {withDecimalIDs(-1), options{}, "refused: cannot be read as Parquet"},
	})
}

// FuzzParquet changes the files of three writers. Each is read or refused, and alike when it is gzipped.
func FuzzParquet(f *testing.F) {
	for _, writer := range []string{"arrow", "duckdb", "int96"} {
		f.Add(string(must(os.ReadFile("testdata/" + writer + ".parquet"))))
	}
	store := newStore(f, "UTC")
	f.Fuzz(func(t *testing.T, content string) {
		if !strings.HasPrefix(content, "PAR1\x15") {
			return
		}
		plain := read(t, store, content, options{SkipBadRows: true})
		packed := read(t, store, gzipped(content), options{SkipBadRows: true})
		areRefused := strings.HasPrefix(plain, "refused: ") && strings.HasPrefix(packed, "refused: ")
		if packed != plain && !areRefused {
			t.Errorf("read as %s, and gzipped as %s", plain, packed)
		}
	})
}

// FuzzRowsWithOptions has attendance files, tables of days, JSON in a cell, and the exports of analytics products.
func FuzzRowsWithOptions(f *testing.F) {
	f.Add(rollCall("status", "Present", "Absent"), `status=Present,"in, late"`, "", "")
	f.Add(rollCall("in", "08:58", "OFF"), "in!=hh:mm", "", "")
	f.Add("user,2026-01-05,2026-01-06\nada,√,\nbob,1.0,L", "", "√,1", "")
	f.Add("who,date\n"+`"{""a"":{""id"":7},""os"":""iOS""}",2026-01-05`, "who.os=iOS", "", "who.a.id")
	f.Add(lines(posthogLine("$pageview", "d1", 1, "")+posthogLine("$identify", "ada", 2, `"$anon_distinct_id":"d1"`)), "", "", "")
	f.Add(`{"type":"track_signup","event":"$SignUp","distinct_id":"ada","original_id":"d1","time":"2026-12-02"}`, "", "", "")
	f.Add(`{"type":"page","messageId":"m","anonymousId":"d1","userId":"ada","timestamp":"2026-12-01"}`, "", "", "")
	f.Add(`{"event":"buy","properties":{"distinct_id":"ada","$device_id":"1","time":1767600000}}`, "", "", "")
	f.Add("amplitude_id,user_id,device_id,event_type,event_time\n1,,d1,buy,2026-12-01\n1,ada,d1,session_start,2026-12-02", "", "", "")
	store := newStore(f, "UTC")
	f.Fuzz(func(t *testing.T, content, condition, present, userColumn string) {
		o := options{Present: present, UserColumn: userColumn}
		if condition != "" {
			o.Where = []string{condition}
		}
		strict := read(t, store, content, o)
		o.SkipBadRows = true
		if lenient := read(t, store, content, o); !strings.HasPrefix(strict, "refused: ") && lenient != strict {
			t.Errorf("read as %s, and without bad rows as %s", strict, lenient)
		}
	})
}
