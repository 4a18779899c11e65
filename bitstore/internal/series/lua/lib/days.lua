-- Helpers for scripts that write days. They need the library bitmaps.
-- `at` is the position in KEYS of what Name.DayKeys returns: the bitmap, the index and the first days.

-- A counter is "count:token". The token is new at each change, so it versions the day's bitmap.
local function change_counter(index, day, change, token)
  local count = tonumber(string.match(call('HGET', index, day) or '0', '^%d+')) + change
  if count > 0 then
    call('HSET', index, day, format('%d:%s', count, token))
  else
    call('HSET', index, 'firsts', token) -- so that the hash is not left empty, and removed
    call('HDEL', index, day)
  end
end

local function first_day(firsts, offset)
  local high, low = string.byte(call('GETRANGE', firsts, int(offset * 2), int(offset * 2 + 1)), 1, 2)
  return low and high * 256 + low or 0
end

-- Moving a first day changes the cohort of a day whose bitmap stays the same, so it has its own version.
local function move_first_day(firsts, index, offset, old, new, token)
  write_at(firsts, offset * 2, string.char(floor(new / 256), new % 256))
  if old > 0 then call('HSET', index, 'firsts', token) end
end

local function lower_first_day(firsts, index, offset, day, token)
  local old = first_day(firsts, offset)
  if old == 0 or day < old then move_first_day(firsts, index, offset, old, day, token) end
end

-- Adds a user to a day of an event.
local function add_to_day(at, names, offset, day, token)
  if set_bit(KEYS[at], names, offset) then
    change_counter(KEYS[at + 1], day, 1, token)
    lower_first_day(KEYS[at + 2], KEYS[at + 1], offset, tonumber(day), token)
  end
end
