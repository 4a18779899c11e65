-- The quick way to add a user to two days, by what Name.QuickKey returns. Returns false, and writes nothing, unless both
-- are bitmaps already, and one more key exists.
local function add_to_bitmap_days(one, other, offset, required)
  local call = redis.call
  if call('EXISTS', one, other, required) < 3 then return false end
  call('SETBIT', one, offset, '1')
  call('SETBIT', other, offset, '1')
  return true
end
