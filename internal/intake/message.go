// Package intake takes what analytics SDKs send. An adapter for each wire format makes messages, and the rest is the same for all.
package intake

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/words"
)

// Message is one call of an SDK. With both IDs, it links the visitor to the user.
type Message struct {
	// Call is what the SDK has named it.
	Call          string
	User, Visitor string
	Time          time.Time
	// AppTime, if it is set, is Time corrected for the sender's clock. It counts only with a public key:
	// a server's clock is right, and a request of its that looks old has been delayed or sent again.
	AppTime time.Time
	// Event is empty for a call that says nothing about activity.
	Event      string
	Properties gjson.Result // of the event

	// Traits are objects with the user's properties by name. Those of TraitsOnce count only if the user has no value.
	Traits, TraitsOnce []gjson.Result
	Unset              []string
	// Contexts are objects in which a property is looked for by its path.
	Contexts []gjson.Result

	// Use is set if the user has met a flag. It needs neither its user nor its time.
	Use *rollout.Use

	// Unreadable says why the message cannot be used at all.
	Unreadable error
}

// Fail notes why a message cannot be used, unless it has a cause already. It takes nil.
func (m *Message) Fail(cause error) {
	if m.Unreadable == nil {
		m.Unreadable = cause
	}
}

// ID reads one of the message's IDs. A missing one is empty.
func (m *Message) ID(value gjson.Result) string {
	if !value.Exists() {
		return ""
	}
	id, err := ParseID([]byte(value.Raw))
	m.Fail(err)
	return id
}

// ParseID reads a JSON string, or a JSON integer digit for digit.
func ParseID(data []byte) (id string, err error) {
	switch {
	case !utf8.Valid(data):
		return "", words.Errorf("the user ID %.60q is not valid UTF-8", string(data))
	case data[0] == '"' || string(data) == "null":
		id = gjson.ParseBytes(data).Str
		// The decoder turns half a surrogate pair into U+FFFD, which would merge different users.
		if strings.Contains(id, "\uFFFD") && strings.Contains(strings.ToLower(string(data)), `\ud`) {
			return "", words.Errorf("the user ID %.60s is not valid Unicode", string(data))
		}
		return id, nil
	case strings.Trim(string(data), "-0123456789") != "":
		return "", words.Errorf("a user ID is a string or an integer written out in digits, not %.60s", string(data))
	}
	return string(data), nil
}

// dropPlaceholders leaves a message that has two IDs with the real one.
func (m *Message) dropPlaceholders() {
	link := activity.Link{Visitor: m.Visitor, User: m.User}.WithoutPlaceholder()
	m.Visitor = link.Visitor
	m.User = link.User
}
