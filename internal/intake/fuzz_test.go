package intake_test

import (
	"encoding/json"
	"testing"

	"github.com/punchcard-app/punchcard/internal/intake"
)

// FuzzIDs takes what a decoder can pass on: one value of JSON.
func FuzzIDs(f *testing.F) {
	for _, seed := range []string{`"张三"`, `9007199254740993`, `"\ud83d\ude00"`, `"\ud83d"`, `1e3`, `null`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var value json.RawMessage
		if json.Unmarshal(text, &value) != nil {
			return
		}
		id, err := intake.ParseID(value)
		if err != nil {
			return
		}
		var want json.Number
		if json.Unmarshal(value, (*string)(&want)) != nil && json.Unmarshal(value, &want) != nil || id != want.String() {
			t.Errorf("%s was read as %q", value, id)
		}
	})
}
