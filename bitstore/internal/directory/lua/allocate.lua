-- Gives offsets to some users of one shard, without making them known.
-- KEYS: names, then each user's ids
-- ARGV: the users
-- Result: their offsets
--#include bitmaps
local names, offsets = KEYS[1], {}
for i, user in ipairs(ARGV) do offsets[i] = offset_of(KEYS[i + 1], names, user) end
return offsets
