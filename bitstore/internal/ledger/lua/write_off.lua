-- Takes an erased user out of the books.
-- KEYS: those of the books, then opening, write-offs
-- ARGV: offset, the line for their points
-- Result: 1
local books_keys, opening, write_offs, offset = 1, KEYS[5], KEYS[6], ARGV[1]
--#include records
--#include record_points
--#include balance
--#include books
local balance = balance_of(default_records, balances, offset)
local entries, in_ledger = ledger_of(offset)
local earned = tonumber(redis.call('HGET', balances, offset) or 0) - in_ledger
redis.call('HDEL', balances, offset)
if earned ~= 0 then redis.call('HINCRBY', write_offs, 'earnings', string.format('%.0f', earned)) end
if entries > 0 then redis.call('HINCRBY', write_offs, 'users', 1) end
redis.call('ZREMRANGEBYLEX', ledger, '[' .. ledger_prefix(offset), '(' .. ledger_prefix(offset) .. '~')
for key, at in pairs({[default_records] = offset * RECORD_SIZE + POINTS_START, [opening] = offset * POINTS_SIZE}) do
  if redis.call('STRLEN', key) > at then redis.call('SETRANGE', key, string.format('%d', at), string.rep('\0', POINTS_SIZE)) end
end
if balance ~= 0 then redis.call('HINCRBY', totals, ARGV[2], string.format('%.0f', -balance)) end
return 1
