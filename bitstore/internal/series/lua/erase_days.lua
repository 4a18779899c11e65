-- Takes one user out of some days of a series.
-- KEYS: index, then each day's bitmap
-- ARGV: offset, token, then the days
-- Result: 1
--#include bitmaps
--#include days
--#include more_days
local index, offset, token = KEYS[1], ARGV[1], ARGV[2]
for i = 2, #KEYS do clear_bit(KEYS[i], index, offset, ARGV[i + 1], token) end
return 1
