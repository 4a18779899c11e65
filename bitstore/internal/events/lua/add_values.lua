-- Gives the next codes to those of some values that have none, while there is room.
-- KEYS: values
-- ARGV: the most values, then the values
-- Result: how many values there are
local count = redis.call('HLEN', KEYS[1])
for i = 2, #ARGV do
  if count < tonumber(ARGV[1]) then count = count + redis.call('HSETNX', KEYS[1], ARGV[i], count + 1) end
end
return count
