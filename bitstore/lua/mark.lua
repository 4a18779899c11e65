-- Gives a user a mark.
-- KEYS: 1 ids, 2 names, 3 known, 4 the mark, 5 recent marks
-- ARGV: 1 user, 2 token, 3 Unix time
-- Result: 1 if this call set it, 0 if it was set before
--#include lib/bitmaps.lua
-- The tokens of the last minutes are kept, so that a resent script still answers that it was first.
if call('ZSCORE', KEYS[5], ARGV[2]) then return 1 end
local offset = offset_of(KEYS[1], KEYS[2], ARGV[1])
if not set_bit(KEYS[4], KEYS[2], offset) then return 0 end
set_bit(KEYS[3], KEYS[2], offset)
call('ZADD', KEYS[5], ARGV[3], ARGV[2])
local old = math.min(call('ZCOUNT', KEYS[5], '-inf', tonumber(ARGV[3]) - 120), 4)
if old > 0 then call('ZREMRANGEBYRANK', KEYS[5], 0, old - 1) end
return 1
