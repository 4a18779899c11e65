package released_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/internal/redistest"
)

// schema is the part of a JSON Schema that a client depends on.
type schema struct {
	Ref        string            `json:"$ref"`
	Items      *schema           `json:"items"`
	Properties map[string]schema `json:"properties"`
	Required   []string          `json:"required"`
	Enum       []string          `json:"enum"`
}

type content struct {
	Required bool
	Content  map[string]struct{ Schema schema }
	Headers  map[string]json.RawMessage
}

type document struct {
	Paths map[string]map[string]struct {
		Parameters []struct {
			Name, In string
			Required bool
		}
		RequestBody *content
		Responses   map[string]content
	}
	Components struct{ Schemas map[string]schema }
}

// surface lists what a server offers, and which of its inputs a client has to send.
type surface struct {
	schemas           map[string]schema
	offered, required map[string]bool
}

func (s *server) surface() surface {
	var doc document
	check(json.Unmarshal(s.send("GET ~/openapi.json", "").JSON, &doc))
	f := surface{doc.Components.Schemas, map[string]bool{}, map[string]bool{}}
	for _, route := range s.echo.Routes() {
		f.add("route "+route.Method+" "+route.Path, false)
	}
	s.send("GET ~/users/nobody", "") // the metric of refusals begins with the first
	for _, metric := range regexp.MustCompile(`(?m)^# TYPE (punchcard_.*)`).FindAllStringSubmatch(s.send("GET /metrics", "").Text, -1) {
		f.add("metric "+metric[1], false)
	}
	for path, methods := range doc.Paths {
		for method, op := range methods {
			name := strings.ToUpper(method) + " " + path
			f.add(name, false)
			for _, p := range op.Parameters {
				f.add(name+" > "+p.In+" "+p.Name, p.Required)
			}
			if op.RequestBody != nil {
				f.addContent(name+" > request", *op.RequestBody, true)
			}
			for status, response := range op.Responses {
				f.addContent(name+" > "+status, response, false)
			}
		}
	}
	return f
}

func (f surface) add(name string, required bool) {
	if f.offered[name] = true; required {
		f.required[name] = true
	}
}

func (f surface) addContent(name string, c content, isInput bool) {
	f.add(name, c.Required)
	for header := range c.Headers {
		f.add(name+" > header "+header, false)
	}
	for _, media := range c.Content {
		f.addFields(name, media.Schema, isInput, nil)
	}
}

func (f surface) addFields(name string, s schema, isInput bool, within []string) {
	if s.Ref != "" {
		if !slices.Contains(within, s.Ref) { // a rule holds rules
			f.addFields(name, f.schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")], isInput, append(slices.Clone(within), s.Ref))
		}
		return
	}
	if s.Items != nil {
		f.addFields(name, *s.Items, isInput, within)
	}
	for _, value := range s.Enum {
		f.add(name+" > ="+value, false)
	}
	for field, property := range s.Properties {
		f.add(name+" > "+field, isInput && slices.Contains(s.Required, field))
		f.addFields(name+" > "+field, property, isInput, within)
	}
}

const requiredSuffix = " (required)"

// breaks lists what a program written against the released lines would stumble on.
func (f surface) breaks(released []string) (faults []string) {
	for _, line := range released {
		if name := strings.TrimSuffix(line, requiredSuffix); !f.offered[name] {
			faults = append(faults, name+" is gone")
		}
	}
	existed := func(name string) bool {
		return slices.Contains(released, name) || slices.Contains(released, name+requiredSuffix)
	}
	for name := range f.required {
		// A field may be required inside a new one that is not.
		if parent := name[:strings.LastIndex(name, " > ")]; existed(parent) && !slices.Contains(released, name+requiredSuffix) {
			faults = append(faults, name+" has become required")
		}
	}
	return faults
}

// surface returns the lines of a release. The file of format 3 has only those that it adds to format 2's.
func (f fixture) surface() []string {
	own := readLines[string](f, "surface.jsonl")
	if f != format3 {
		return own
	}
	isNowOptional := func(line string) bool {
		name, wasRequired := strings.CutSuffix(line, requiredSuffix)
		return wasRequired && slices.Contains(own, name)
	}
	return append(own, slices.DeleteFunc(format2.surface(), isNowOptional)...)
}

func TestReleasedRoutesFieldsAndMetricsRemain(t *testing.T) {
	now, released := newServer(t, redistest.Options(), t.TempDir()).surface(), format1.surface()
	meant := []string{
		"GET /api/v1/flags/{key}/impact > query by is gone", // it was ignored; the changelog has the step
		"route POST /events/passive is gone",                // a form of the dashboard, which no manual named
	}
	for _, f := range formats {
		for _, fault := range now.breaks(f.surface()) {
			if !slices.Contains(meant, fault) {
				t.Errorf("%s: %s", f, fault)
			}
		}
	}

	// The comparison has to notice each kind of break.
	const request = "POST /api/v1/users/{id}/checkins > request > "
	delete(now.offered, request+"note")
	now.add(request+"source", true)
	now.add(request+"zone", true)
	want := fmt.Sprintf("[%[1]snote is gone %[1]ssource has become required %[1]szone has become required]", request)
	if got := fmt.Sprint(slices.Sorted(slices.Values(now.breaks(released)))); got != want {
		t.Errorf("found %s, want %s", got, want)
	}
}
