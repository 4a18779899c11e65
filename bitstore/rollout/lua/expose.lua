-- Records that some users of one shard were served one value of a flag on a day. It makes nobody known.
-- KEYS: names, erased, offsets given out today, all assigned in this stretch, the served day, the assigned day,
--       then each user's ids
-- ARGV: day, token, '1' if the hash assigned them, the most offsets to give out a day, stamps, then the users.
--       A user's stamp is the digest of their ID, and when they were served in Unix milliseconds.
-- Result: how many users were past the limit of offsets
--#include bitmaps
--#include day_keys
--#include days
--#include more_days
local names, erased, new_ids, assigned_before = unpack(KEYS, 1, 4)
local served_day, assigned_day, first_ids = 5, 5 + DAY_KEYS, 5 + 2 * DAY_KEYS
local day, token, by_hash, most_new_ids = ARGV[1], ARGV[2], ARGV[3] == '1', tonumber(ARGV[4])
local stamps, DIGEST_SIZE, STAMP_SIZE = ARGV[5], 64, 80

local past_limit = 0

local function offset_if_allowed(ids, user, position)
  local offset = call('HGET', ids, user)
  if offset then return tonumber(offset) end
  local stamp = string.sub(stamps, position * STAMP_SIZE + 1, (position + 1) * STAMP_SIZE)
  local erased_at = call('HGET', erased, string.sub(stamp, 1, DIGEST_SIZE))
  if erased_at and tonumber(erased_at) >= tonumber(string.sub(stamp, DIGEST_SIZE + 1), 10) then return nil end
  local given = call('INCR', new_ids)
  if given == 1 then call('EXPIRE', new_ids, 3 * 86400) end
  if given <= most_new_ids then return offset_of(ids, names, user) end
  past_limit = past_limit + 1
  return nil
end

local served, assigned = {}, {}
for i = 0, #KEYS - first_ids do
  local offset = offset_if_allowed(KEYS[first_ids + i], ARGV[6 + i], i)
  if offset then
    served[#served + 1] = offset
    if by_hash and set_bit(assigned_before, names, offset) then assigned[#assigned + 1] = offset end
  end
end
add_all_to_day(served_day, names, served, day, token)
add_all_to_day(assigned_day, names, assigned, day, token)
return past_limit
