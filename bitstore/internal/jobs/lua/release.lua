-- Gives up the lease on a job.
-- KEYS: the job
-- ARGV: holder, now in milliseconds, '1' if the job finished
-- Result: 1 if the holder still had the lease
local job = KEYS[1]
if redis.call('HGET', job, 'holder') ~= ARGV[1] then return 0 end
redis.call('HDEL', job, 'holder')
if ARGV[3] == '1' then redis.call('HSET', job, 'finished', ARGV[2]) end
return 1
