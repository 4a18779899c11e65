-- Moves a shard's cuts up, and removes the users who are beyond them, unless they have moved since.
-- KEYS and ARGV: see the library
-- Result: 1 if written
--#include replace_counts
for i = FIRST_USER, #ARGV, 3 do
  local set, score, user = set_of(ARGV[i]), tonumber(ARGV[i + 1]), ARGV[i + 2]
  if tonumber(redis.call('ZSCORE', set, user) or 0) == score then redis.call('ZREM', set, user) end
end
return 1
