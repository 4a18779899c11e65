-- Compares the counters of some days with their bitmaps.
-- KEYS: index, then each day's bitmap
-- ARGV: '1' to repair, token, then the days
-- Result: day, counter and true count for each that differs
local index, repair, token, differing = KEYS[1], ARGV[1] == '1', ARGV[2], {}
for i = 2, #KEYS do
  local day, count = ARGV[i + 1], redis.call('BITCOUNT', KEYS[i])
  local counter = tonumber(string.match(redis.call('HGET', index, day) or '0', '^%d+') or '-1')
  if counter ~= count then
    for _, n in ipairs({tonumber(day), counter, count}) do differing[#differing + 1] = n end
    if repair and count > 0 then redis.call('HSET', index, day, count .. ':' .. token) end
    if repair and count == 0 then redis.call('HDEL', index, day) end
  end
end
return differing
