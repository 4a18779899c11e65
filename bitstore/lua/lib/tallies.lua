-- Helpers for scripts that change a day by more than one new bit. Include lib/bitmaps.lua first.

local function add_to_tally(tallies, day, change, token)
  local count = tonumber(string.match(call('HGET', tallies, day) or '0', '^%d+')) + change
  if count > 0 then
    call('HSET', tallies, day, format('%d:%s', count, token))
  else
    call('HDEL', tallies, day)
  end
end

-- Takes a user out of a day. A bitmap exists exactly as long as its tally does.
local function clear_day(bits, tallies, offset, day, token)
  if call('GETBIT', bits, offset) == 0 then return end
  call('SETBIT', bits, offset, 0)
  add_to_tally(tallies, day, -1, token)
  if call('HEXISTS', tallies, day) == 0 then call('DEL', bits) end
end
