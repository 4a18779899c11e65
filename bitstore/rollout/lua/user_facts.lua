-- Reads what flags can ask about a user. It allocates nothing.
-- KEYS: ids, records, then audiences' bitmaps
-- ARGV: user
-- Result: the record, then '1' or '0' for each bitmap; nothing for a user without an offset
--#include records
local ids, records = KEYS[1], KEYS[2]
local offset = redis.call('HGET', ids, ARGV[1])
if not offset then return {} end
local facts = {read_record(records, tonumber(offset))}
for i = 3, #KEYS do facts[i - 1] = tostring(redis.call('GETBIT', KEYS[i], offset)) end
return facts
