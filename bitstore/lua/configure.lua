-- Changes the configuration, and logs the change, if nobody else has changed it since Go read it.
-- KEYS: 1 config, then the log (a sorted set) of each entry
-- ARGV: 1 the version read, 2 the new version, then score and text for each entry,
--       then field and value ('' to remove) for each change
-- Result: 1 if written, 0 if the version had moved
local version = redis.call('HGET', KEYS[1], 'version') or ''
if version == ARGV[2] then return 1 end
if version ~= ARGV[1] then return 0 end

redis.call('HSET', KEYS[1], 'version', ARGV[2])
for i = 2, #KEYS do redis.call('ZADD', KEYS[i], ARGV[i * 2 - 1], ARGV[i * 2]) end
for i = #KEYS * 2 + 1, #ARGV, 2 do
  if ARGV[i + 1] == '' then redis.call('HDEL', KEYS[1], ARGV[i]) else redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
end
return 1
