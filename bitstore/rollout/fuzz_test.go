package rollout_test

import (
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
)

func FuzzFilesOfFlags(f *testing.F) {
	f.Add(`{"flags":[{"key":"f","enabled":true,"percent":0,"variants":[{"key":"a","weight":1,"value":{"b":[1]}}],` +
		`"rules":[{"percent":5,"conditions":[{"attribute":"plan","op":"in","values":["pro"]}]}],` +
		`"ramp":{"steps":[{"percent":100}],"start_at":"2026-01-05T09:00:00+08:00"}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := rollout.ReadFile(strings.NewReader(text))
		if err != nil {
			if fault.CodeOf(err) != fault.Invalid {
				t.Errorf("%v is not a refusal", err)
			}
			return
		}
		again, err := rollout.ReadFile(strings.NewReader(file.String()))
		if err != nil || again.String() != file.String() {
			t.Errorf("%s came back as %s, %v", file, again, err)
		}
	})
}
