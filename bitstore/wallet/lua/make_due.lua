-- Makes some of the messages that wait for a later try due now.
-- KEYS: their due times
-- ARGV: now in Unix milliseconds, how many at most
-- Result: how many were waiting
local due, later = KEYS[1], '(' .. ARGV[1]
local waiting = redis.call('ZCOUNT', due, later, '+inf')
for _, id in ipairs(redis.call('ZRANGEBYSCORE', due, later, '+inf', 'LIMIT', 0, ARGV[2])) do redis.call('ZADD', due, 0, id) end
return waiting
