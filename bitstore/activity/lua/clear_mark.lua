-- Takes a mark from a user.
-- KEYS: ids, the mark, and with an audit entry: pending entries
-- ARGV: user, audit entry
-- Result: 1 if they had it
--#include audit
local ids, mark, pending = unpack(KEYS)
local offset = redis.call('HGET', ids, ARGV[1])
if not offset or redis.call('GETBIT', mark, offset) == 0 then return 0 end
redis.call('SETBIT', mark, offset, 0)
commit_audit(pending, ARGV[2])
return 1
