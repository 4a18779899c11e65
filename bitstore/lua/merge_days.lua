-- Adds whole bitmaps to some days of one series in one shard.
-- KEYS: 1 scratch, 2 tallies, then each day's bitmap
-- ARGV: 1 token, then day and bitmap for each
-- Result: how many bits were new
local added = 0
for i = 3, #KEYS do
  local day, bitmap = ARGV[i * 2 - 4], ARGV[i * 2 - 3]
  local before = redis.call('BITCOUNT', KEYS[i])
  redis.call('SET', KEYS[1], bitmap)
  redis.call('BITOP', 'OR', KEYS[i], KEYS[i], KEYS[1])
  local after = redis.call('BITCOUNT', KEYS[i])
  if after > before then redis.call('HSET', KEYS[2], day, after .. ':' .. ARGV[1]) end
  added = added + after - before
end
redis.call('DEL', KEYS[1])
return added
