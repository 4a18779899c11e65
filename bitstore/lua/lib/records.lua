-- Helpers for scripts that write a user's check-in record. record.go has its layout.
local RECORD = 40

local function read_record(records, offset)
  local record = redis.call('GETRANGE', records, string.format('%d', offset * RECORD), string.format('%d', offset * RECORD + RECORD - 1))
  if #record < RECORD then return string.rep('\0', RECORD) end
  return record
end

-- Queues a grant for the webhook, due at once.
local function announce(outbox, due, token, user, day, at, points, bonus, streak)
  local id = redis.call('XADD', outbox, '*', 'token', token, 'user', user, 'day', day, 'at', at,
    'points', points, 'bonus', bonus, 'streak', streak)
  redis.call('ZADD', due, 0, id)
end
