-- Clears one user's first day of a series.
-- KEYS: index, firsts
-- ARGV: offset, token
-- Result: 1
--#include bitmaps
--#include days
local index, firsts, offset, token = KEYS[1], KEYS[2], tonumber(ARGV[1]), ARGV[2]
local first = first_day(firsts, offset)
if first > 0 then move_first_day(firsts, index, offset, first, 0, token) end
return 1
