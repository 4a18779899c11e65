-- Leases the messages of one shard that are due for delivery.
-- KEYS: messages, their due times, their tries
-- ARGV: now, the end of the lease (both Unix milliseconds), how many at most
-- Result: for each message, its stream ID, the number of this try, then its fields and values
local messages, due, tries = unpack(KEYS)
local now, lease_end, limit = unpack(ARGV)
local claimed = {}
for _, id in ipairs(redis.call('ZRANGEBYSCORE', due, '-inf', now, 'LIMIT', 0, limit)) do
  local entry = redis.call('XRANGE', messages, id, id)[1]
  if entry then
    redis.call('ZADD', due, lease_end, id)
    claimed[#claimed + 1] = {id, tostring(redis.call('HINCRBY', tries, id, 1)), unpack(entry[2])}
  else
    redis.call('ZREM', due, id)
  end
end
return claimed
