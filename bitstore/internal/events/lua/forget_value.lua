-- Moves a value's code to another field, if it has one.
-- KEYS: values
-- ARGV: the value, the field that it has while it is forgotten
-- Result: 1
local code = redis.call('HGET', KEYS[1], ARGV[1])
if not code then return 1 end
redis.call('HSET', KEYS[1], ARGV[2], code)
redis.call('HDEL', KEYS[1], ARGV[1])
return 1
