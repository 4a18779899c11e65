-- Queues messages about one reward, due at once. What is a list with spaces: 'grant', a streak's milestone as its days,
-- and a total's as 'total' and its days.
local function announce(messages, due, what, token, user, day, at, points, bonus, streak, program, prize, freezes)
  for about in string.gmatch(what, '%S+') do
    local id = redis.call('XADD', messages, '*', 'token', token, 'user', user, 'day', day, 'at', at, 'points', points, 'bonus', bonus,
      'streak', streak, 'program', program, 'prize', prize, 'freezes', freezes, 'milestone', about == 'grant' and '' or about)
    redis.call('ZADD', due, 0, id)
  end
end
