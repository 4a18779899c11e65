-- Puts what was set aside for a win back, unless its hold has changed.
-- KEYS: counts, wins, codes, holds, spent codes
-- ARGV: the win's ID, the hold as it was read, the day on which it was set aside, its code's digest
-- Result: 1
local counts, wins, codes, holds, spent = unpack(KEYS)
local id, hold, day, digest = unpack(ARGV)
local call = redis.call
if call('HGET', holds, id) ~= hold then return 1 end
local code = string.match(call('HGET', wins, id) or '', '^[^\n]+')
call('HDEL', holds, id)
call('HDEL', wins, id)
if code and call('HEXISTS', spent, digest) == 0 then call('LPUSH', codes, code) end
if call('HGET', counts, 'day') == day then call('HINCRBY', counts, 'on_day', -1) end
return 1
