-- Adds some users of one shard to a day of some events. It makes several calls: see the library "calls".
-- KEYS: leases, names, known, the ids of each user to look up, then each event's day
-- ARGV: those of renew_lease, day, the number of users to look up and their IDs, then for each event the number of its users and
--       the users. A user is an offset, or -n for the nth who was looked up.
-- Result: the offsets that were looked up, with '' for an ID that has an alias; or the lease, if it has changed and nothing was written
--#include calls
--#include bitmaps
--#include lists
--#include day_keys
--#include days
--#include leases

-- Offsets stay text, which Redis takes faster than a number.
local function admit(ids, names, known, user)
  local offset = call('HGET', ids, user) or new_offset(ids, names, user)
  if offset and call('GETBIT', known, offset) == 0 then set_bit(known, names, tonumber(offset)) end
  return offset or ''
end

local function offsets_of(users, looked_up)
  local offsets = {}
  for n = 1, #users do
    local offset = looked_up[users[n]] or users[n]
    if offset ~= '' then offsets[#offsets + 1] = offset end
  end
  return offsets
end

return each_call(function()
  local leases, names, known = next_key(), next_key(), next_key()
  local holder, lease, token, day = next_arg(), next_arg(), next_arg(), next_arg()
  local changed = renew_lease(leases, holder, lease, token)
  if changed then return changed end
  local found, looked_up = {}, {}
  for n = 1, tonumber(next_arg()) do
    found[n] = admit(next_key(), names, known, next_arg())
    looked_up[int(-n)] = found[n]
  end
  while has_more_args() do
    local users = {next_args()}
    add_to_day(key_at + 1, names, found[1] and offsets_of(users, looked_up) or users, day, token)
    key_at = key_at + DAY_KEYS
  end
  return found
end)
