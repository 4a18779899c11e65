-- Makes some users of one shard known, and lowers their first days of one series.
-- KEYS: 1 names, 2 known, 3 tallies, 4 firsts
-- ARGV: 1 token, then offset and day for each user
-- Result: 1
--#include lib/bitmaps.lua
for i = 2, #ARGV, 2 do
  local offset = tonumber(ARGV[i])
  set_bit(KEYS[2], KEYS[1], offset)
  lower_first_day(KEYS[4], KEYS[3], offset, tonumber(ARGV[i + 1]), ARGV[1])
end
return 1
