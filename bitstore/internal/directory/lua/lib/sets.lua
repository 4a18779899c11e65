-- Helpers for named sets. They need the library lists and, to write, bitmaps.
-- `at` is the position in KEYS of what Sets.Keys returns: the list and the bitmap.
local SET_KEYS = 2

local function is_empty(at) return redis.call('EXISTS', KEYS[at], KEYS[at + 1]) == 0 end

local function is_member(at, offset)
  return redis.call('GETBIT', KEYS[at + 1], offset) == 1 or is_listed(redis.call('GET', KEYS[at]) or '', offset)
end

-- Moves the members who are listed into the bitmap, and returns its key.
local function as_bitmap(at, names)
  for offset in string.gmatch(call('GET', KEYS[at]) or '', '%d+') do set_bit(KEYS[at + 1], names, tonumber(offset)) end
  call('DEL', KEYS[at])
  return KEYS[at + 1]
end

-- Returns whether the user was no member before.
local function add_member(at, names, offset)
  if call('EXISTS', KEYS[at + 1]) == 0 then
    local list = call('GET', KEYS[at]) or ','
    if is_listed(list, offset) then return false end
    if has_room(list, names, 1) then
      call('SET', KEYS[at], list .. offset .. ',')
      return true
    end
    as_bitmap(at, names)
  end
  return set_bit(KEYS[at + 1], names, tonumber(offset))
end
