package directory

import (
	"strconv"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// A list is some offsets as text, such as ",7,120,". It holds a set of few users, whose bitmap would be mostly zeros.

// IsList tells a list from a token.
func IsList(text string) bool { return strings.HasPrefix(text, ",") }

// ParseList returns the offsets of a list.
func ParseList(list string) (users bitset.Set) {
	for item := range strings.SplitSeq(list, ",") {
		if offset, err := strconv.ParseUint(item, 10, 32); err == nil {
			users.Add(int(offset))
		}
	}
	return users
}

// SetArgs returns the two arguments that pass a set to the Lua library "bulk": a list and a bitmap, of which one is empty.
// A script spends time on each member of a list, and on each byte of a bitmap.
func SetArgs(users bitset.Set) (list, bitmap []byte) {
	const bytesPerMember = 512
	users = users.Trimmed()
	if users.Count() > 4+len(users)*8/bytesPerMember {
		return nil, users.Bytes()
	}
	list = []byte{','}
	for offset := range users.All() {
		list = append(strconv.AppendInt(list, int64(offset), 10), ',')
	}
	return list, nil
}
