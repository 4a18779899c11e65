-- Leases the grants of one shard that are due for delivery.
-- KEYS: 1 outbox, 2 outbox due, 3 outbox tries
-- ARGV: 1 now, 2 the end of the lease (both Unix milliseconds), 3 how many at most
-- Result: for each grant, its stream ID, the number of this try, then its fields and values
local claimed = {}
for _, id in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', ARGV[1], 'LIMIT', 0, ARGV[3])) do
  local entry = redis.call('XRANGE', KEYS[1], id, id)[1]
  if entry then
    redis.call('ZADD', KEYS[2], ARGV[2], id)
    claimed[#claimed + 1] = {id, tostring(redis.call('HINCRBY', KEYS[3], id, 1)), unpack(entry[2])}
  else
    redis.call('ZREM', KEYS[2], id)
  end
end
return claimed
