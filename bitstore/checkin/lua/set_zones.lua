-- Gives some users of one shard their zones, and makes them known.
-- KEYS: names, known, zones, wide zones, then each user's ids
-- ARGV: the users, then the code for each
-- Result: for each user, the code that they had, or -1 if they are new
--#include bitmaps
--#include zones
local names, known, zones, wide_zones = unpack(KEYS, 1, 4)
local users, result = #KEYS - 4, {}
for i = 1, users do
  local is_new = call('HEXISTS', KEYS[i + 4], ARGV[i]) == 0
  local offset, code = offset_of(KEYS[i + 4], names, ARGV[i]), tonumber(ARGV[users + i])
  result[i] = is_new and -1 or zone_of(zones, wide_zones, int(offset))
  if code >= FIRST_WIDE_ZONE then write_at(wide_zones, offset * 2, string.char(floor(code / 256), code % 256)) end
  write_at(zones, offset, string.char(math.min(code, FIRST_WIDE_ZONE)))
  set_bit(known, names, offset)
end
return result
