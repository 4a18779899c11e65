-- Takes one user out of some days of a series.
-- KEYS: 1 tallies, 2 firsts, then each day's bitmap
-- ARGV: 1 offset, 2 token, then the days
-- Result: 1
--#include lib/bitmaps.lua
local offset = tonumber(ARGV[1])
for i = 3, #KEYS do clear_day(KEYS[i], KEYS[1], offset, ARGV[i], ARGV[2]) end
local first = first_day(KEYS[2], offset)
if first > 0 then move_first_day(KEYS[2], KEYS[1], offset, first, 0, ARGV[2]) end
return 1
