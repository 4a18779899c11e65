-- Replaces a bitmap of users, and leaves out those who have been erased.
-- KEYS: scratch, retired, the bitmap
-- ARGV: the users, as a bitmap
-- Result: 1
--#include bulk
local scratch, retired, bitmap = unpack(KEYS)
if stage(scratch, retired, ARGV[1]) then redis.call('RENAME', scratch, bitmap) else redis.call('DEL', scratch, bitmap) end
return 1
