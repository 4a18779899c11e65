-- Takes or renews the lease on a job.
-- KEYS: the job
-- ARGV: holder, now, the lease's term, the rest between runs (all in milliseconds), '1' for a renewal
-- Result: 1 if the holder has the lease
local job, holder, now = KEYS[1], ARGV[1], tonumber(ARGV[2])
local state = redis.call('HMGET', job, 'holder', 'renewed', 'finished')
local current, renewed, finished = state[1], state[2], state[3]

-- A time far ahead comes from a clock that was wrong, and must not block the job for good.
local function within(time, length) return time and math.abs(now - tonumber(time)) < tonumber(length) end

if current ~= holder and (ARGV[5] == '1' or (current and within(renewed, ARGV[3])) or within(finished, ARGV[4])) then return 0 end
-- A full Redis lets a script write if its first write frees memory. A job may be what makes room.
redis.call('HDEL', job, 'nothing')
redis.call('HSET', job, 'holder', holder, 'renewed', ARGV[2])
return 1
