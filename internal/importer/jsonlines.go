package importer

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

var isJSON = regexp.MustCompile(`^(\[\s*)?\{\s*"`).MatchString

// openJSONLines takes the keys of the first objects for the header.
func openJSONLines(r io.Reader, head []string) (*table, error) {
	keys := map[string]json.RawMessage{}
	for _, line := range head {
		_ = json.Unmarshal([]byte(line), &keys) // a bad line is reported when its turn comes
	}
	if len(keys) == 0 {
		return nil, fault.Input("file", "file_not_json_lines", "the file looks like JSON, but not like JSON Lines: put one object on each line")
	}
	header := slices.Sorted(maps.Keys(keys))
	return &table{header: header, next: lineRows(r, 0, func(line string) ([]string, error) {
		var object map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &object) != nil || len(object) == 0 {
			return nil, errors.New("it is not a JSON object with values")
		}
		cells := make([]string, len(header))
		for i, key := range header {
			// A number keeps its digits. Null, objects and lists are left empty.
			if value := object[key]; json.Unmarshal(value, &cells[i]) != nil && len(value) > 0 && value[0] != '{' && value[0] != '[' {
				cells[i] = string(value)
			}
		}
		if blank(cells) {
			return nil, errors.New("it has none of the keys that the first lines have")
		}
		return cells, nil
	})}, nil
}
