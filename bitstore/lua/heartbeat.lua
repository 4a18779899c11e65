-- Notes that a user is there, in bitmaps that expire.
-- KEYS: 1 ids, 2 names, then the bitmaps
-- ARGV: 1 user, then the seconds that each bitmap has to live
-- Result: 1
--#include lib/bitmaps.lua
local offset = offset_of(KEYS[1], KEYS[2], ARGV[1])
for i = 3, #KEYS do
  if set_bit(KEYS[i], KEYS[2], offset) then call('EXPIRE', KEYS[i], ARGV[i - 1]) end
end
return 1
