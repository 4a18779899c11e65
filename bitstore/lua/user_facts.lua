-- Reads what flags can ask about a user. It allocates nothing.
-- KEYS: 1 ids, 2 records, then audiences' bitmaps
-- ARGV: 1 user
-- Result: the record, then '1' or '0' for each bitmap; nothing for a user without an offset
--#include lib/records.lua
local offset = redis.call('HGET', KEYS[1], ARGV[1])
if not offset then return {} end
local facts = {read_record(KEYS[2], tonumber(offset))}
for i = 3, #KEYS do facts[i - 1] = tostring(redis.call('GETBIT', KEYS[i], offset)) end
return facts
