-- Separates a user's ID from their offset, which is never given out again, and takes them out of some keys.
-- KEYS: ids, names, erased, erasing, retired, leases, then the keys
-- ARGV: user, the digest of the ID, Unix time in milliseconds, then step and fill for each key
-- Result: the offsets that remain to be erased, as text; '' for none
--#include erasures
--#include aliases
--#include leases
local ids, names, erased, erasing, retired, leases = unpack(KEYS, 1, 6)
local user, digest, now = unpack(ARGV, 1, 3)
local offset, pending = redis.call('HGET', ids, user), redis.call('HGET', erasing, digest) or ''
-- Even someone without an offset may have writes waiting in a spool, or exposure waiting in a server.
redis.call('HSET', erased, digest, now)
if not offset then
  redis.call('HDEL', ids, alias_field(user))
  -- The first release may have begun this erasure. It retires no offset, and knows no key that is rebuilt.
  for unfinished in string.gmatch(pending, '%d+') do redis.call('SETBIT', retired, unfinished, 1) end
  for i = 1, pending ~= '' and #KEYS - 6 or 0 do
    if ARGV[2 + i * 2] == 'whole' then erasures.whole(KEYS[6 + i], nil, ARGV[3 + i * 2]) end
  end
  return pending
end

pending = pending .. ' ' .. offset
redis.call('HSET', erasing, digest, pending)
take_offset(ids, leases, user, offset)
redis.call('LSET', names, offset, '')
redis.call('SETBIT', retired, offset, 1)
for i = 1, #KEYS - 6 do erasures[ARGV[2 + i * 2]](KEYS[6 + i], offset, ARGV[3 + i * 2], user) end
return pending
