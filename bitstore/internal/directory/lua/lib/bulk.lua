-- Helpers for scripts that write a whole set of offsets.
local function remove_retired(key, retired)
  if redis.call('EXISTS', retired) == 0 then return end
  redis.call('BITOP', 'OR', key, key, retired)
  redis.call('BITOP', 'XOR', key, key, retired)
end

-- Puts a bitmap into the scratch key, without erased users. Returns whether anyone is left.
local function stage(scratch, retired, bitmap)
  redis.call('SET', scratch, bitmap)
  remove_retired(scratch, retired)
  return redis.call('BITCOUNT', scratch) > 0
end
