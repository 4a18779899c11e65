-- Replaces a shard's leaders with the users.
-- KEYS and ARGV: see the library
-- Result: 1 if written
--#include replace_counts
for board = 0, BOARDS - 1 do redis.call('UNLINK', set_of(board)) end
for i = FIRST_USER, #ARGV, 3 do redis.call('ZADD', set_of(ARGV[i]), ARGV[i + 1], ARGV[i + 2]) end

-- These users have moved since the records were read. The next trim removes those who are beyond a cut.
for _, move in ipairs(redis.call('LRANGE', log, 0, -1)) do
  local after = {string.match(move, '^%d+ %d+ %d+ (%d+) (%d+) (%d+) %d+ (.*)$')}
  for board = 0, #after - 2 do
    local score, user = after[board + 1], after[BOARDS + 1]
    if score == '0' then redis.call('ZREM', set_of(board), user) else redis.call('ZADD', set_of(board), score, user) end
  end
end
return 1
