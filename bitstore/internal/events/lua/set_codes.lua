-- Gives some users of one shard their codes of a property. It leaves out users who have been erased.
-- KEYS: codes, wide codes, retired
-- ARGV: '1' to keep a code that a user has, then each user's offset and code, from the highest offset down
-- Result: 1
--#include bitmaps
local narrow, wide, retired = unpack(KEYS)
local has_wide, anyone_erased = call('EXISTS', wide) == 1, call('EXISTS', retired) == 1

local function is_set(key, from, to)
  local first, second = string.byte(call('GETRANGE', key, int(from), int(to)), 1, 2)
  return (first or 0) + (second or 0) > 0
end

for i = 2, #ARGV, 2 do
  local offset, code = tonumber(ARGV[i]), tonumber(ARGV[i + 1])
  local is_wide = has_wide and is_set(wide, offset * 2, offset * 2 + 1)
  local is_kept = ARGV[1] == '1' and code > 0 and (is_wide or is_set(narrow, offset, offset))
  if not is_kept and not (anyone_erased and call('GETBIT', retired, ARGV[i]) == 1) then
    if code > 255 then
      write_at(wide, offset * 2, string.char(floor(code / 256), code % 256))
    elseif code == 0 and is_wide then
      write_at(wide, offset * 2, '\0\0')
    end
    write_at(narrow, offset, string.char(code > 255 and 0 or code))
  end
end
return 1
