-- Adds whole bitmaps to some days of one series in one shard.
-- KEYS: scratch, retired, index, then each day's bitmap
-- ARGV: token, then day and bitmap for each
-- Result: how many bits were new
--#include bulk
local scratch, retired, index = unpack(KEYS, 1, 3)
local token, added = ARGV[1], 0
for i = 1, #KEYS - 3 do
  local bits, day, bitmap = KEYS[3 + i], ARGV[i * 2], ARGV[i * 2 + 1]
  if stage(scratch, retired, bitmap) then
    local before = redis.call('BITCOUNT', bits)
    redis.call('BITOP', 'OR', bits, bits, scratch)
    local after = redis.call('BITCOUNT', bits)
    if after > before then redis.call('HSET', index, day, after .. ':' .. token) end
    added = added + after - before
  end
end
redis.call('DEL', scratch)
return added
