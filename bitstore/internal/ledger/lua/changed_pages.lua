-- Returns the pages of a ledger that have changed since they were read. Only an erasure removes members,
-- so without one a page has changed if it has grown.
-- KEYS: ledger, write-offs
-- ARGV: how many users had been written off, then for each page: its lower bound, its upper bound, its length
-- Result: for each page, its members, or 0 if it has not changed; nothing after an erasure
--#reads only
local ledger, write_offs = unpack(KEYS)
if (redis.call('HGET', write_offs, 'users') or '') ~= ARGV[1] then return {} end
local pages = {}
for i = 2, #ARGV, 3 do
  local has_changed = redis.call('ZLEXCOUNT', ledger, ARGV[i], ARGV[i + 1]) ~= tonumber(ARGV[i + 2])
  pages[#pages + 1] = has_changed and redis.call('ZRANGEBYLEX', ledger, ARGV[i], ARGV[i + 1]) or 0
end
return pages
