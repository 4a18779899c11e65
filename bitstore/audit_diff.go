package bitstore

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// changed returns an entry whose Before and After list the fields that differ. Either side may be nil.
func changed[T any](action, subject string, before, after *T) AuditEntry {
	old, now := fieldsOf(before), fieldsOf(after)
	return AuditEntry{Action: action, Subject: subject, Before: differing(old, now), After: differing(now, old)}
}

func fieldsOf[T any](value *T) map[string]json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // this package's own structs always can be
	fields, _ := decode[map[string]json.RawMessage](text.String())
	return fields
}

func differing(fields, others map[string]json.RawMessage) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !bytes.Equal(fields[name], others[name]) {
			lines = append(lines, name+": "+string(fields[name]))
		}
	}
	return strings.Join(lines, "\n")
}
