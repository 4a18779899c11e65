-- Records that some users of one shard were served one value of a flag on a day. It makes nobody known.
-- KEYS: 1 names, 2 offsets given out today, 3 served bitmap, 4 its tallies,
--       5 assigned bitmap, 6 its tallies, 7 all assigned in this stretch, then each user's ids
-- ARGV: 1 day, 2 token, 3 '1' if the hash assigned them, 4 the most offsets to give out a day, then the users
-- Result: 1
--#include lib/bitmaps.lua
local function capped_offset(ids, user)
  local offset = call('HGET', ids, user)
  if offset then return tonumber(offset) end
  local given = call('INCR', KEYS[2])
  if given == 1 then call('EXPIRE', KEYS[2], 3 * 86400) end
  return given <= tonumber(ARGV[4]) and offset_of(ids, KEYS[1], user)
end

local served, assigned = 0, 0
for i = 5, #ARGV do
  local offset = capped_offset(KEYS[i + 3], ARGV[i])
  if offset then
    if set_bit(KEYS[3], KEYS[1], offset) then served = served + 1 end
    if ARGV[3] == '1' and set_bit(KEYS[7], KEYS[1], offset) and set_bit(KEYS[5], KEYS[1], offset) then
      assigned = assigned + 1
    end
  end
end
if served > 0 then add_to_tally(KEYS[4], ARGV[1], served, ARGV[2]) end
if assigned > 0 then add_to_tally(KEYS[6], ARGV[1], assigned, ARGV[2]) end
return 1
