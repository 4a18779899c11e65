-- Helpers for scripts that write the open parts of days. They need the library lists.
-- A bitmap exists exactly as long as the index has a token for it.

-- A day is packed soon, so its speed counts for more than its size.
local LIST_SHARE = 1 / 4

-- Makes a day's open part a bitmap, and returns its key. The caller has to set a bit in it.
local function open_bitmap(at, day, token)
  local bits, index = KEYS[at], KEYS[at + 1]
  local part = redis.call('HGET', index, day) or ','
  if is_list(part) then
    redis.call('HSET', index, day, token)
    for offset in string.gmatch(part, '%d+') do redis.call('SETBIT', bits, offset, '1') end
  end
  return bits
end

-- Adds a table of offsets to a day.
local function add_to_day(at, names, offsets, day, token)
  local bits, index = KEYS[at], KEYS[at + 1]
  if #offsets == 0 then return end
  local call = redis.call
  local part = call('HGET', index, day)
  if is_list(part) or not part and call('EXISTS', bits) == 0 then
    local list = part or ','
    for _, offset in ipairs(offsets) do
      if not is_listed(list, offset) then list = list .. offset .. ',' end
    end
    if list == part then return end
    if has_room(list, names, LIST_SHARE) then return call('HSET', index, day, list) end
    open_bitmap(at, day, token)
  end
  for n = 1, #offsets do call('SETBIT', bits, offsets[n], '1') end
end

local function remove_from_open_day(at, offset, day, token)
  local bits, index = KEYS[at], KEYS[at + 1]
  local part = redis.call('HGET', index, day)
  if is_list(part) and is_listed(part, offset) then
    part = without(part, offset)
  elseif redis.call('GETBIT', bits, offset) == 1 then
    redis.call('SETBIT', bits, offset, '0')
    part = redis.call('BITCOUNT', bits) > 0 and token or ','
  else
    return
  end
  if part ~= ',' then return redis.call('HSET', index, day, part) end
  redis.call('DEL', bits)
  redis.call('HSETNX', index, 'firsts', token) -- so that the hash is not left empty, and removed
  redis.call('HDEL', index, day)
end
