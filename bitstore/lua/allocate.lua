-- Gives offsets to some users of one shard, without making them known.
-- KEYS: 1 names, then each user's ids
-- ARGV: the users
-- Result: their offsets
--#include lib/bitmaps.lua
local offsets = {}
for i, user in ipairs(ARGV) do offsets[i] = offset_of(KEYS[i + 1], KEYS[1], user) end
return offsets
