-- Appends to a list, unless that has been done.
-- KEYS: the list
-- ARGV: its length before, then the items
-- Result: its length
local length = redis.call('LLEN', KEYS[1])
if length ~= tonumber(ARGV[1]) then return length end
return redis.call('RPUSH', KEYS[1], unpack(ARGV, 2))
