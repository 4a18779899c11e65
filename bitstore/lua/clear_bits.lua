-- Clears a user's bit in some bitmaps, and creates none of them.
-- KEYS: the bitmaps
-- ARGV: 1 offset
-- Result: how many bits were set
local cleared = 0
for _, key in ipairs(KEYS) do
  if redis.call('GETBIT', key, ARGV[1]) == 1 then cleared = cleared + redis.call('SETBIT', key, ARGV[1], 0) end
end
return cleared
