-- Gives the next codes to those of some values that have none, while there is room. One that was forgotten gets its old code.
-- KEYS: values
-- ARGV: the most values, then each value and the field that it has while it is forgotten
-- Result: how many values there are
local count = redis.call('HLEN', KEYS[1])
for i = 2, #ARGV, 2 do
  local old_code = redis.call('HGET', KEYS[1], ARGV[i + 1])
  if old_code then
    redis.call('HSET', KEYS[1], ARGV[i], old_code)
    redis.call('HDEL', KEYS[1], ARGV[i + 1])
  elseif count < tonumber(ARGV[1]) then
    count = count + redis.call('HSETNX', KEYS[1], ARGV[i], count + 1)
  end
end
return count
