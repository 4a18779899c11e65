-- Replaces a shard's leaders with the users.
-- KEYS and ARGV: see the library
-- Result: 1 if written
local later_moves = redis.call('LRANGE', KEYS[2], ARGV[2], -1)
--#include replace_counts

local scores = {}
for board = 0, BOARDS - 1 do scores[board] = {} end
for i = FIRST_USER, #ARGV, 3 do scores[tonumber(ARGV[i])][ARGV[i + 2]] = ARGV[i + 1] end

-- These users have moved since the records were read. The next trim removes those who are beyond a cut.
for _, move in ipairs(later_moves) do
  local after = {string.match(move, '^%d+ %d+ %d+ (%d+) (%d+) (%d+) %d+ (.*)$')}
  for board = 0, #after - 2 do
    local score, user = after[board + 1], after[BOARDS + 1]
    scores[board][user] = score ~= '0' and score or nil
  end
end

-- Adding comes first, because a Cluster refuses an emptied key while its slot is moving.
for board = 0, BOARDS - 1 do
  local old = redis.call('ZRANGE', set_of(board), 0, -1)
  for user, score in pairs(scores[board]) do redis.call('ZADD', set_of(board), score, user) end
  for _, user in ipairs(old) do
    if not scores[board][user] then redis.call('ZREM', set_of(board), user) end
  end
end
return 1
