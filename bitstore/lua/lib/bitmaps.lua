-- Helpers for scripts that write a user's bits.
local call, floor, format = redis.call, math.floor, string.format

-- Redis turns a Lua number into an argument by way of floating point, which is slower.
local function int(n) return format('%d', n) end

-- Makes the string at key at least `bytes` long. Left to itself Redis doubles a growing string, so
-- this allocates the whole of the allocator's size class and no more. Past 1 MB Redis adds only 1 MB.
local function reserve(key, length, bytes)
  if bytes > 1048576 then return end
  local header, step = 10, 16
  while step * 8 < bytes + header do step = step * 2 end
  local size = math.ceil((bytes + header) / step) * step - header
  if length == 0 then
    call('SETRANGE', key, size - 1, '\0')
  else
    call('SET', key, call('GET', key) .. string.rep('\0', size - length))
  end
end

local function write_at(key, position, bytes)
  local length = call('STRLEN', key)
  if length < position + #bytes then reserve(key, length, position + #bytes) end
  call('SETRANGE', key, int(position), bytes)
end

-- Returns the user's offset, and gives out the next one if they have none.
local function offset_of(ids, names, user)
  local offset = call('HGET', ids, user)
  if offset then return tonumber(offset) end
  offset = call('RPUSH', names, user) - 1
  call('HSET', ids, user, offset)
  return offset
end

-- Sets a bit in a bitmap sized for the whole shard. Returns whether it was clear.
local function set_bit(key, names, offset)
  local length = call('STRLEN', key)
  if length * 8 <= offset then reserve(key, length, floor(call('LLEN', names) / 8) + 1) end
  return call('SETBIT', key, int(offset), '1') == 0
end

-- A tally is "count:token". The token is new at each change, so it versions the day's bitmap.
local function add_to_tally(tallies, day, change, token)
  local count = tonumber(string.match(call('HGET', tallies, day) or '0', '^%d+')) + change
  if count > 0 then
    call('HSET', tallies, day, format('%d:%s', count, token))
  else
    call('HSET', tallies, 'firsts', token) -- so that the hash is not left empty, and removed
    call('HDEL', tallies, day)
  end
end

local function first_day(firsts, offset)
  local high, low = string.byte(call('GETRANGE', firsts, int(offset * 2), int(offset * 2 + 1)), 1, 2)
  return low and high * 256 + low or 0
end

-- Moving a first day changes the cohort of a day whose bitmap stays the same, so it has its own version.
local function move_first_day(firsts, tallies, offset, old, new, token)
  write_at(firsts, offset * 2, string.char(floor(new / 256), new % 256))
  if old > 0 then call('HSET', tallies, 'firsts', token) end
end

local function lower_first_day(firsts, tallies, offset, day, token)
  local old = first_day(firsts, offset)
  if old == 0 or day < old then move_first_day(firsts, tallies, offset, old, day, token) end
end

-- Records a day of the series whose bitmap, tallies and first days are KEYS[at] to KEYS[at + 2].
local function set_day(at, names, offset, day, token)
  if set_bit(KEYS[at], names, offset) then
    add_to_tally(KEYS[at + 1], day, 1, token)
    lower_first_day(KEYS[at + 2], KEYS[at + 1], offset, tonumber(day), token)
  end
end

-- Takes a user out of a day. A bitmap exists exactly as long as its tally does.
local function clear_day(bits, tallies, offset, day, token)
  if call('GETBIT', bits, offset) == 0 then return end
  call('SETBIT', bits, offset, 0)
  add_to_tally(tallies, day, -1, token)
  if call('HEXISTS', tallies, day) == 0 then call('DEL', bits) end
end
