-- The quick way to add a user to the same day of two series. The user must have earlier days in both, and so
-- has first days, and room in any bitmap begun since. Returns false, and writes nothing, if a day is not begun.
local function add_to_open_days(one, other, offset, day, token)
  local counters = {redis.call('HGET', KEYS[one + 1], day), redis.call('HGET', KEYS[other + 1], day)}
  if not (counters[1] and counters[2]) then return false end
  for i = 1, 2 do
    local at = i == 1 and one or other
    if redis.call('SETBIT', KEYS[at], offset, '1') == 0 then
      redis.call('HSET', KEYS[at + 1], day, string.format('%d:%s', string.match(counters[i], '^%d+') + 1, token))
    end
  end
  return true
end
