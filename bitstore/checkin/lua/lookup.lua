-- Reads what one shard holds on some users in a program, apart from their days. It allocates nothing.
-- KEYS: records, changes, known, zones, wide zones, balances, the default program's records, then each user's ids
-- ARGV: the users
-- Result: six strings for each user: offset ('' for none), '1' if known, record, changes, the zone's code, balance
--#reads only
--#include records
--#include record_points
--#include balance
--#include zones
local records, changes, known, zones, wide_zones, balances, default_records = unpack(KEYS, 1, 7)
local is_default, has_zones, has_balances = records == default_records, redis.call('EXISTS', zones) == 1, redis.call('EXISTS', balances) == 1
local result = {}
for i, user in ipairs(ARGV) do
  local offset, at = redis.call('HGET', KEYS[i + 7], user), (i - 1) * 6
  for n = 1, 6 do result[at + n] = '' end
  if offset then
    local record = read_record(records, offset, not is_default)
    result[at + 1], result[at + 2], result[at + 3] = offset, tostring(redis.call('GETBIT', known, offset)), record
    result[at + 4] = redis.call('HGET', changes, offset) or ''
    if has_zones then result[at + 5] = string.format('%d', zone_of(zones, wide_zones, offset)) end
    result[at + 6] = string.format('%.0f', is_default and not has_balances and points_in(record) or balance_of(default_records, balances, offset))
  end
end
return result
