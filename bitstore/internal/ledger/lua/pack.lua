-- Replaces some days' totals with their month, unless any of them has changed.
-- KEYS: totals
-- ARGV: the month's field, its old value or '', its new value, then the field and the value of each day
-- Result: 1 if written
local totals = KEYS[1]
if (redis.call('HGET', totals, ARGV[1]) or '') ~= ARGV[2] then return 0 end
for i = 4, #ARGV, 2 do
  if redis.call('HGET', totals, ARGV[i]) ~= ARGV[i + 1] then return 0 end
end
for i = 4, #ARGV, 2 do redis.call('HDEL', totals, ARGV[i]) end
redis.call('HSET', totals, ARGV[1], ARGV[3])
return 1
