-- Replaces a shard's counts, and removes the entries that they cover from the log. It ends the script if someone else was first.
-- KEYS: counts, log, the sorted set of each board
-- ARGV: the old version, how many entries, the new counts, then the board, the score and the ID of some users
local counts, log = unpack(KEYS, 1, 2)
local VERSION_SIZE, FIRST_USER, BOARDS = 8, 4, 3
local function set_of(board) return KEYS[3 + board] end

if redis.call('GETRANGE', counts, 0, VERSION_SIZE - 1) ~= ARGV[1] then return 0 end
redis.call('LTRIM', log, ARGV[2], -1)
redis.call('SET', counts, ARGV[3])
