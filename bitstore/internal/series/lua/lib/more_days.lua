-- The rarer writes of days. They need the libraries bitmaps and days.

-- A bitmap exists exactly as long as its counter does.
local function clear_bit(bits, index, offset, day, token)
  if call('GETBIT', bits, offset) == 0 then return end
  call('SETBIT', bits, offset, 0)
  change_counter(index, day, -1, token)
  if call('HEXISTS', index, day) == 0 then call('DEL', bits) end
end

-- Takes a user out of a day of an event. If it was their first, next_first is their first now.
local function remove_from_day(at, offset, day, next_first, token)
  clear_bit(KEYS[at], KEYS[at + 1], offset, day, token)
  local first = first_day(KEYS[at + 2], offset)
  if first == tonumber(day) then move_first_day(KEYS[at + 2], KEYS[at + 1], offset, first, next_first, token) end
end

-- Adds a list of offsets to a day of a series that keeps no first days.
local function add_all_to_day(at, names, offsets, day, token)
  local added = 0
  for _, offset in ipairs(offsets) do
    if set_bit(KEYS[at], names, offset) then added = added + 1 end
  end
  if added > 0 then change_counter(KEYS[at + 1], day, added, token) end
end

-- Returns whether this write may be the one that begins the series in this shard. A resent one says so again.
local function begins_series(at, token)
  call('HSETNX', KEYS[at + 1], 'firsts', token)
  return call('HGET', KEYS[at + 1], 'firsts') == token
end
