-- Cuts a user's ID loose from their offset, which is never given out again, and drops their record.
-- KEYS: 1 ids, 2 names, 3 records, 4 changes, 5-7 boards, 8 erased, 9 erasing
-- ARGV: 1 user, 2 the digest of the ID, 3 Unix time in milliseconds, 4 the record to leave
-- Result: the offsets whose bits remain to be cleared, as text; '' for none
--#include lib/records.lua
local offset, pending = redis.call('HGET', KEYS[1], ARGV[1]), redis.call('HGET', KEYS[9], ARGV[2]) or ''
-- Even someone unknown may have writes waiting in a spool.
redis.call('HSET', KEYS[8], ARGV[2], ARGV[3])
if not offset then return pending end

pending = pending .. ' ' .. offset
redis.call('HSET', KEYS[9], ARGV[2], pending)
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('LSET', KEYS[2], offset, '')
redis.call('SETRANGE', KEYS[3], tonumber(offset) * RECORD, ARGV[4])
redis.call('HDEL', KEYS[4], offset)
for i = 5, 7 do redis.call('ZREM', KEYS[i], ARGV[1]) end
return pending
