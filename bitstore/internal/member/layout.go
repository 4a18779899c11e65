package member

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

func (l layout) luaReader(headSize int, deadline field) string {
	return fmt.Sprintf(`local RECORD_SIZE, BLANK_RECORD = %d, '%s'
-- Someone without an offset or a record has one of zeros. Of a string it also returns where the record is, as text.
local function read_record(records, offset, is_hash)
  if not offset then return BLANK_RECORD end
  if is_hash then -- a damaged one is read as Go reads it, or no write could replace it
    local bytes = redis.call('HGET', records, offset) or BLANK_RECORD
    return #bytes == RECORD_SIZE and bytes or string.sub(bytes .. BLANK_RECORD, 1, RECORD_SIZE)
  end
  local start = offset * RECORD_SIZE
  local at = string.format('%%d', start)
  local bytes = redis.call('GETRANGE', records, at, string.format('%%d', start + RECORD_SIZE - 1))
  return #bytes == RECORD_SIZE and bytes or BLANK_RECORD, at
end
local HEAD_END, DEADLINE_START, DEADLINE_END = %d, %d, %d
`, l.size(), strings.Repeat(`\0`, l.size()), headSize, deadline.start+1, deadline.start+deadline.width)
}

// luaGetter returns where the field is, and a function that reads its number from a record, or from the start of other bytes.
func (f field) luaGetter() string {
	return fmt.Sprintf(`local %[1]s_START, %[1]s_SIZE = %[3]d, %[4]d
local function %[2]s_in(bytes, start)
  local n = 0
  for i = 1, %[1]s_SIZE do n = n * 256 + (string.byte(bytes, (start or %[1]s_START) + i) or 0) end
  return n
end
`, strings.ToUpper(f.name), f.name, f.start, f.width)
}

// The next two use Redis's library struct, which is far quicker than arithmetic. The stand-in for Redis lacks it.
const hasStruct = "rawget(_G, 'struct')"

// structFormat describes the fields to that library.
func (l layout) structFormat() string {
	format := ">"
	for _, f := range l {
		if f.isText {
			format += fmt.Sprint("c", f.width)
		} else {
			format += fmt.Sprint("I", f.width)
		}
	}
	return format
}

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
	return fmt.Sprintf(`local %[1]s
if %[5]s then
  %[1]s = struct.unpack('%[6]s', record)
else
  local %[2]s = string.byte(record, 1, %[3]d)
  %[1]s = %[4]s
end
`, strings.Join(names, ", "), strings.Join(bytes, ", "), len(bytes), strings.Join(values, ", "), hasStruct, l.structFormat())
}

func (l layout) luaPack() string {
	var names, parts []string
	for _, f := range l {
		name := "record_" + f.name
		if names = append(names, name); f.isText {
			parts = append(parts, fmt.Sprintf("string.sub(%s, 1, %d)", name, f.width))
			continue
		}
		var digits []string
		for place := 1 << (8 * (f.width - 1)); place > 1; place >>= 8 {
			digits = append(digits, fmt.Sprintf("(%[1]s %% %[3]d - %[1]s %% %[2]d) / %[2]d", name, place, place<<8))
		}
		parts = append(parts, "string.char("+strings.Join(append(digits, name+" % 256"), ", ")+")")
	}
	return fmt.Sprintf("record = %s and struct.pack('%s', %s) or %s\n", hasStruct, l.structFormat(), strings.Join(names, ", "), strings.Join(parts, " .. "))
}
