-- Helpers for the leases on what servers remember of a shard: see memory.go.
local MAX_LEASES, MAX_LEASE_LENGTH = 64, 1024

-- Replaces a lease with a token. If it is not as its holder expects, that is refused, and the result is the lease or ''.
local function renew_lease(leases, holder, expected, token)
  local lease = redis.call('HGET', leases, holder) or ''
  if expected ~= '' and lease ~= expected then return lease end
  if lease == '' and redis.call('HLEN', leases) >= MAX_LEASES then redis.call('DEL', leases) end -- most holders have ended by then
  redis.call('HSET', leases, holder, token)
end

-- Takes an ID's offset away, and adds it to every lease.
local function take_offset(ids, leases, user, offset)
  redis.call('HDEL', ids, user)
  local held = redis.call('HGETALL', leases)
  for i = 1, #held, 2 do
    if #held[i + 1] < MAX_LEASE_LENGTH then
      redis.call('HSET', leases, held[i], held[i + 1] .. ',' .. offset)
    else
      redis.call('HDEL', leases, held[i])
    end
  end
end
