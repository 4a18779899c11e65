-- Adds entries to a stream, except those that it has.
-- KEYS: the stream
-- ARGV: for each entry, its ID, how many fields and values it has, then those
-- Result: 1
local at = 1
while at <= #ARGV do
  local id, last = ARGV[at], at + 1 + tonumber(ARGV[at + 1])
  if #redis.call('XRANGE', KEYS[1], id, id) == 0 then
    redis.call('XADD', KEYS[1], id, unpack(ARGV, at + 2, last))
  end
  at = last + 1
end
return 1
