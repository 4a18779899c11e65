-- Holds some days' tallies against their bitmaps.
-- KEYS: 1 tallies, then each day's bitmap
-- ARGV: 1 a token to repair with, or '', then the days
-- Result: day, tally and count for each that differs
local differing = {}
for i = 2, #KEYS do
  local day, count = ARGV[i], redis.call('BITCOUNT', KEYS[i])
  local tally = tonumber(string.match(redis.call('HGET', KEYS[1], day) or '0', '^%d+') or '-1')
  if tally ~= count then
    for _, n in ipairs({tonumber(day), tally, count}) do differing[#differing + 1] = n end
    if ARGV[1] ~= '' and count > 0 then redis.call('HSET', KEYS[1], day, count .. ':' .. ARGV[1]) end
    if ARGV[1] ~= '' and count == 0 then redis.call('HDEL', KEYS[1], day) end
  end
end
return differing
