-- Records that some users of one shard did an event on a day, and so were active.
-- KEYS: 1 names, 2 known, 3-5 the event's day, 6-8 active day, then each user's ids
-- ARGV: 1 day, 2 token, then the users
-- Result: 1
--#include lib/bitmaps.lua
for i = 3, #ARGV do
  local offset = offset_of(KEYS[i + 6], KEYS[1], ARGV[i])
  set_bit(KEYS[2], KEYS[1], offset)
  set_day(3, KEYS[1], offset, ARGV[1], ARGV[2])
  if KEYS[3] ~= KEYS[6] then set_day(6, KEYS[1], offset, ARGV[1], ARGV[2]) end
end
return 1
