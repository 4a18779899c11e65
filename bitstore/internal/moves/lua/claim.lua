-- Gives an ID an alias in place of its offset, and notes the move of that offset.
-- KEYS: ids, moves, other IDs, leases, then two keys for each guard
-- ARGV: the ID, the alias, the move, then the sort of each guard
-- Result: the alias that the ID has now; or 'account' if it may not be linked, as it has other IDs or what a guard looks for
--#include aliases
--#include records
--#include lists
--#include sets
--#include leases
local ids, moves, other_ids, leases = unpack(KEYS, 1, 4)
local id, alias, move = unpack(ARGV, 1, 3)
local call, is_merge = redis.call, string.sub(alias, 1, 1) == 'm'

local function takes_part(at, offset, in_hash)
  return read_record(KEYS[at], offset, in_hash) ~= BLANK_RECORD or call('HEXISTS', KEYS[at + 1], offset) == 1
end

local function has_bytes(key, offset, size)
  local from = offset * size
  return call('BITCOUNT', key, string.format('%d', from), string.format('%d', from + size - 1)) > 0
end

local guards = {
  default_program = function(at, offset) return takes_part(at, offset, false) end,
  program = function(at, offset) return takes_part(at, offset, true) end,
  field = function(at, offset) return call('HEXISTS', KEYS[at], offset) + call('HEXISTS', KEYS[at + 1], offset) > 0 end,
  set = is_member,
  property = function(at, offset) return has_bytes(KEYS[at], offset, 1) or has_bytes(KEYS[at + 1], offset, 2) end,
}

local function is_account(offset)
  if call('HEXISTS', other_ids, id) == 1 then return true end
  if not offset then return false end
  for n = 1, #ARGV - 3 do
    if guards[ARGV[3 + n]](3 + 2 * n, offset) then return true end
  end
  return false
end

local old = alias_of(ids, id)
if old then return old end
local offset = call('HGET', ids, id)
if not is_merge and is_account(offset) then return 'account' end
call('HSET', ids, alias_field(id), alias)
if offset then
  take_offset(ids, leases, id, offset)
  call('HSET', moves, offset, move)
end
return alias
