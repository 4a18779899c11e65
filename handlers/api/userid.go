package api

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
)

// userID is a JSON string, or a JSON integer read digit for digit.
type userID string

func (u *userID) UnmarshalJSON(data []byte) error {
	switch {
	case !utf8.Valid(data):
		return fmt.Errorf("the user ID %.60q is not valid UTF-8", data)
	case data[0] == '"' || string(data) == "null":
		err := json.Unmarshal(data, (*string)(u))
		// The decoder turns half a surrogate pair into U+FFFD, which would merge different users.
		if strings.Contains(string(*u), "\uFFFD") && strings.Contains(strings.ToLower(string(data)), `\ud`) {
			return fmt.Errorf("the user ID %.60s is not valid Unicode", data)
		}
		return err
	case strings.Trim(string(data), "-0123456789") != "":
		return fmt.Errorf("a user ID is a string or an integer written out in digits, not %.60s", data)
	}
	*u = userID(data)
	return nil
}

func (userID) Schema(huma.Registry) *huma.Schema {
	// An integer may be too long for the validator, so the type is given where only the document has it. UnmarshalJSON checks it.
	return &huma.Schema{
		Description: "A user ID: a string, or an integer of any length.", Examples: []any{"7"},
		Extensions: map[string]any{"type": []string{huma.TypeString, huma.TypeInteger}},
	}
}

func userIDs(ids []userID) []string {
	users := make([]string, len(ids))
	for i, id := range ids {
		users[i] = string(id)
	}
	return users
}
