-- Gives a mark to a whole bitmap of one shard's users, and makes them known.
-- KEYS: 1 scratch, 2 the mark, 3 known
-- ARGV: 1 the bitmap
-- Result: 1
redis.call('SET', KEYS[1], ARGV[1])
redis.call('BITOP', 'OR', KEYS[2], KEYS[2], KEYS[1])
redis.call('BITOP', 'OR', KEYS[3], KEYS[3], KEYS[1])
return redis.call('DEL', KEYS[1])
