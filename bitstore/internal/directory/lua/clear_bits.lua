-- Clears a user's bit in some bitmaps, and creates none of them.
-- KEYS: the bitmaps
-- ARGV: offset
-- Result: 1
--#include erasures
for _, key in ipairs(KEYS) do erasures.bit(key, ARGV[1]) end
return 1
