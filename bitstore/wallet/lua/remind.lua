-- Queues a message for each of some users who have not had it, and have not been erased.
-- KEYS: messages, their due times, the bitmap of those who have had it, retired offsets
-- ARGV: the type, the name of that bitmap, program, Unix time, the seconds to keep the bitmap, then each user's offset and ID
-- Result: 1
local messages, due, reminded, retired = unpack(KEYS)
local call, message_type, once, program, now, seconds = redis.call, unpack(ARGV, 1, 5)
for i = 6, #ARGV, 2 do
  if call('GETBIT', retired, ARGV[i]) == 0 and call('SETBIT', reminded, ARGV[i], '1') == 0 then
    local id = call('XADD', messages, '*',
      'type', message_type, 'once', once, 'program', program, 'at', now, 'offset', ARGV[i], 'user', ARGV[i + 1])
    call('ZADD', due, '0', id)
  end
end
call('EXPIRE', reminded, seconds)
return 1
