-- Records that groups of users of one shard were each served one value of a flag on a day. It skips erased users.
-- KEYS: names, scratch, retired, then for each group the served day and, if the hash assigned them, the assigned day
--       and the set of all who were assigned in the phase
-- ARGV: day, token, then for each group '1' if the hash assigned them, and the users as a list or '' and as a bitmap or ''
-- Result: 1
--#include bitmaps
--#include lists
--#include sets
--#include bulk
--#include day_keys
--#include days
local names, scratch, retired = unpack(KEYS, 1, 3)
local day, token = ARGV[1], ARGV[2]

local function expose_list(served_day, assigned_day, assigned, list)
  local offsets, first_assigned = unretired(list, retired), {}
  add_to_day(served_day, names, offsets, day, token)
  if not assigned then return end
  for _, offset in ipairs(offsets) do
    if add_member(assigned, names, offset) then first_assigned[#first_assigned + 1] = offset end
  end
  add_to_day(assigned_day, names, first_assigned, day, token)
end

local function expose_bitmap(served_day, assigned_day, assigned, bitmap)
  if not stage(scratch, retired, bitmap) then return end
  local served = open_bitmap(served_day, day, token)
  call('BITOP', 'OR', served, served, scratch)
  if not assigned then return end
  local before = as_bitmap(assigned, names)
  call('BITOP', 'OR', scratch, scratch, before)
  call('BITOP', 'XOR', scratch, scratch, before)
  if call('BITCOUNT', scratch) == 0 then return end
  local first_assigned = open_bitmap(assigned_day, day, token)
  call('BITOP', 'OR', before, before, scratch)
  call('BITOP', 'OR', first_assigned, first_assigned, scratch)
end

local at = 4
for i = 3, #ARGV, 3 do
  local by_hash, list, bitmap = ARGV[i] == '1', ARGV[i + 1], ARGV[i + 2]
  local assigned = by_hash and at + 2 * DAY_KEYS
  if list ~= '' then expose_list(at, at + DAY_KEYS, assigned, list) else expose_bitmap(at, at + DAY_KEYS, assigned, bitmap) end
  at = by_hash and assigned + SET_KEYS or at + DAY_KEYS
end
call('DEL', scratch)
return 1
