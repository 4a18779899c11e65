-- Takes erased users out of a bitmap.
-- KEYS: the bitmap, retired
-- Result: 1
--#include bulk
if redis.call('EXISTS', KEYS[1]) == 1 then remove_retired(KEYS[1], KEYS[2]) end
return 1
