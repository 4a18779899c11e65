-- Replaces the zone keys of format 2, unless another process has done so.
-- KEYS: zones, the two old keys
-- ARGV: the codes
-- Result: 1 if written
if redis.call('DEL', KEYS[2], KEYS[3]) == 0 then return 0 end -- a full Redis lets a script go on once it has begun to write
redis.call('SET', KEYS[1], ARGV[1])
return 1
