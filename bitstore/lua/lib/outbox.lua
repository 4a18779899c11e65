-- Queues a grant for the webhook, due at once.
local function announce(outbox, due, token, user, day, at, points, bonus, streak)
  local id = redis.call('XADD', outbox, '*', 'token', token, 'user', user, 'day', day, 'at', at,
    'points', points, 'bonus', bonus, 'streak', streak)
  redis.call('ZADD', due, 0, id)
end
