-- Adds a set of users to some bitmaps.
-- KEYS: scratch, retired, then the bitmaps
-- ARGV: the set, as a bitmap
-- Result: 1
--#include bulk
local scratch, retired = KEYS[1], KEYS[2]
if stage(scratch, retired, ARGV[1]) then
  for i = 3, #KEYS do redis.call('BITOP', 'OR', KEYS[i], KEYS[i], scratch) end
end
return redis.call('DEL', scratch)
