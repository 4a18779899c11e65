-- Changes the config, and logs the change, if nobody else has changed it since Go read it.
-- KEYS: config, changes, then the log (a sorted set) of each entry
-- ARGV: the version read, the new version, how many changes to keep, then score and text for each entry,
--       then field and value ('' to remove) for each change
-- Result: 1 if written, 0 if the version had moved
local config, changes = KEYS[1], KEYS[2]
local old, new, kept = unpack(ARGV, 1, 3)
local version = redis.call('HGET', config, 'version') or ''
if version == new then return 1 end
if version ~= old then return 0 end

redis.call('HSET', config, 'version', new)
for i = 3, #KEYS do redis.call('ZADD', KEYS[i], ARGV[i * 2 - 2], ARGV[i * 2 - 1]) end
local lines = {new, old}
for i = #KEYS * 2, #ARGV, 2 do
  local field, value = ARGV[i], ARGV[i + 1]
  if value == '' then redis.call('HDEL', config, field) else redis.call('HSET', config, field, value) end
  lines[#lines + 1] = field
end
-- No name has a line break.
redis.call('LPUSH', changes, table.concat(lines, '\n'))
redis.call('LTRIM', changes, 0, tonumber(kept) - 1)
return 1
