-- Reads the sums of a user's statement.
-- KEYS: the default program's records, balances, totals, ledger, opening, ids, then each program's records
-- ARGV: user
-- Result: nothing for a user without an offset; else offset, balance, the number and the sum of their ledger's entries,
--         their opening balance, then what each program has paid since
--#reads only
local default_records, balances, totals, ledger = unpack(KEYS, 1, 4)
local opening_key, ids = KEYS[5], KEYS[6]
--#include records
--#include books
local offset = redis.call('HGET', ids, ARGV[1])
if not offset then return {} end
local opening = points_in((read_record(default_records, offset)))
if redis.call('EXISTS', totals) == 1 then
  local at = offset * POINTS_SIZE
  opening = points_in(redis.call('GETRANGE', opening_key, string.format('%d', at), string.format('%d', at + POINTS_SIZE - 1)), 0)
end
local count, sum = ledger_of(ledger, offset)
local result = {tonumber(offset), balance_of(default_records, balances, offset), count, sum, opening}
for i = 7, #KEYS do
  local is_default = KEYS[i] == default_records
  result[#result + 1] = points_in((read_record(KEYS[i], offset, not is_default))) - (is_default and opening or 0)
end
return result
