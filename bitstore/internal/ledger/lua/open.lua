-- Opens a shard's books, unless they are open.
-- KEYS: totals, opening
-- ARGV: the line of the opening balance, its points, each user's points in their record
-- Result: 1
local totals, opening = unpack(KEYS)
if redis.call('EXISTS', totals) == 1 then return 1 end
redis.call('DEL', opening) -- a full Redis lets a script go on once it has begun to write, and erasing needs this one
if ARGV[3] ~= '' then redis.call('SET', opening, ARGV[3]) end
redis.call('HSET', totals, ARGV[1], ARGV[2])
return 1
