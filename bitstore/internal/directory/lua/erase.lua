-- Takes one offset out of some keys.
-- KEYS: the keys
-- ARGV: offset, then step and fill for each key
-- Result: 1
--#include erasures
for i, key in ipairs(KEYS) do erasures[ARGV[i * 2]](key, ARGV[1], ARGV[i * 2 + 1]) end
return 1
