-- Returns the code of a user's zone, as Codes.At does. The offset is text. Returns nil if that needs the wide key, and none is given.
local FIRST_WIDE_ZONE = 255
local function zone_of(zones, wide_zones, offset)
  local code = string.byte(redis.call('GETRANGE', zones, offset, offset)) or 0
  if code < FIRST_WIDE_ZONE then return code end
  if not wide_zones then return nil end
  local high, low = string.byte(redis.call('GETRANGE', wide_zones, offset * 2, offset * 2 + 1), 1, 2)
  return low and high * 256 + low or 0
end
