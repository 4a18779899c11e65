package record

import (
	"fmt"
	"strings"
)

// field is some bytes of a record: text, or a big-endian number.
type field struct {
	name         string
	start, width int
	isText       bool
}

func (f field) in(record []byte) []byte { return record[f.start : f.start+f.width] }

func (f field) get(record []byte) (n int) {
	for _, digit := range f.in(record) {
		n = n<<8 | int(digit)
	}
	return n
}

func (f field) put(record []byte, n int) {
	for i := f.width - 1; i >= 0; i, n = i-1, n>>8 {
		record[f.start+i] = byte(n)
	}
}

// layout is the fields of a record, one after another.
type layout []field

func (l layout) size() (bytes int) {
	for _, f := range l {
		bytes += f.width
	}
	return bytes
}

func (l *layout) add(f field) field {
	f.start = l.size()
	*l = append(*l, f)
	return f
}

func (l *layout) number(name string, width int) field { return l.add(field{name: name, width: width}) }
func (l *layout) text(name string, width int) field {
	return l.add(field{name: name, width: width, isText: true})
}

func (l layout) luaReader() string {
	return fmt.Sprintf(`local RECORD_SIZE = %d
-- Someone without an offset, or past the end of the string, has a record of zeros.
local function read_record(records, offset)
  local bytes = offset and redis.call('GETRANGE', records,
    string.format('%%d', offset * RECORD_SIZE), string.format('%%d', offset * RECORD_SIZE + RECORD_SIZE - 1))
  return bytes and #bytes == RECORD_SIZE and bytes or string.rep('\0', RECORD_SIZE)
end
`, l.size())
}

// The next two write plain statements on locals, as a table or a loop would make a check-in a tenth slower.

func (l layout) luaUnpack() string {
	var bytes, names, values []string
	for _, f := range l {
		names = append(names, "record_"+f.name)
		var number string
		for i := range f.width {
			bytes = append(bytes, fmt.Sprint("b", f.start+i))
			if number = fmt.Sprintf("(%s * 256 + b%d)", number, f.start+i); i == 0 {
				number = fmt.Sprint("b", f.start)
			}
		}
		if f.isText {
			number = fmt.Sprintf("string.sub(record, %d, %d)", f.start+1, f.start+f.width)
		}
		values = append(values, number)
	}
	return fmt.Sprintf("local %[1]s\ndo\n  local %[2]s = string.byte(record, 1, %[3]d)\n  %[1]s = %[4]s\nend\n",
		strings.Join(names, ", "), strings.Join(bytes, ", "), len(bytes), strings.Join(values, ", "))
}

func (l layout) luaPack() string {
	var parts []string
	for _, f := range l {
		name := "record_" + f.name
		if f.isText {
			parts = append(parts, name)
			continue
		}
		var digits []string
		for place := 1 << (8 * (f.width - 1)); place > 1; place >>= 8 {
			digits = append(digits, fmt.Sprintf("(%[1]s %% %[3]d - %[1]s %% %[2]d) / %[2]d", name, place, place<<8))
		}
		parts = append(parts, "string.char("+strings.Join(append(digits, name+" % 256"), ", ")+")")
	}
	return "record = " + strings.ReplaceAll(strings.Join(parts, " .. "), ") .. string.char(", ", ") + "\n"
}
