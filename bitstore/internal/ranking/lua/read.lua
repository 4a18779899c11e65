-- Reads what a server does not have yet of a shard's counts, and lists leaders as of the same moment.
-- KEYS: records, counts, log, then the sorted sets to list from
-- ARGV: the version that the server has, how many entries of the log, the last of those, then the lowest score for each set
-- Result: nothing if the shard has no records; else 1 and '' if the server's copy holds, or 0 and the counts;
--         then the new entries; then each set's members with their scores
--#reads only
local records, counts, log = unpack(KEYS, 1, 3)
local version, entries, last_entry = unpack(ARGV, 1, 3)
local VERSION_SIZE = 8
if redis.call('EXISTS', records) == 0 then return {} end

local result = {1, ''}
-- A failover can lose the end of the log, and leave the version as it was.
local has_lost_entries = entries ~= '0' and redis.call('LINDEX', log, entries - 1) ~= last_entry
if has_lost_entries or redis.call('GETRANGE', counts, 0, VERSION_SIZE - 1) ~= version then
  result, entries = {0, redis.call('GET', counts) or ''}, 0
end
result[3] = redis.call('LRANGE', log, entries, -1)
for i = 4, #KEYS do result[i] = redis.call('ZRANGEBYSCORE', KEYS[i], ARGV[i], '+inf', 'WITHSCORES') end
return result
