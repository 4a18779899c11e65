-- Deletes some days of a series. A bitmap and its counter go together, so no writer can come between them.
-- KEYS: index, firsts, then each day's bitmap
-- ARGV: '1' to delete the series too if it has no other days, then the days
-- Result: 1 if the series was deleted
local index, firsts = KEYS[1], KEYS[2]
local others = redis.call('HLEN', index) - redis.call('HEXISTS', index, 'firsts')
for i = 3, #KEYS do
  others = others - redis.call('HEXISTS', index, ARGV[i - 1])
  redis.call('UNLINK', KEYS[i])
end
if ARGV[1] == '1' and others == 0 then
  redis.call('UNLINK', index, firsts)
  return 1
end
if #ARGV > 1 then redis.call('HDEL', index, unpack(ARGV, 2)) end
return 0
