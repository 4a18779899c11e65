-- Checks a user in on a day after all their others, which needs no history.
-- KEYS: 1 ids, 2 names, 3 records, 4-6 checkin day, 7-9 active day, 10-12 boards (current, longest, month),
--       13 known, 14 notes if there is a note or a webhook, 15 outbox and 16 outbox due if there is a webhook
-- ARGV: 1 user, 2 day, 3 first day of its month, 4 month number, 5 the record's time and token, 6 note,
--       7 daily points, then length, points and '1' to repeat for each milestone
-- Result: points * 65536 + streak if it was first, -streak if done before, 0 if the day is not the latest
--
-- Every key, argument and function costs time at each run, so helpers are included only where they are needed.
--#include lib/records.lua
local call, format = redis.call, string.format
local user, day, token = ARGV[1], tonumber(ARGV[2]), string.sub(ARGV[5], 5)
local offset = call('HGET', KEYS[1], user)
local stored = read_record(KEYS[3], offset)
local a1, a2, b1, b2, c1, c2, d1, d2, e1, e2, f1, f2, month_days, p1, p2, p3, p4, p5, g1, g2, g3, was_live =
  string.byte(stored, 1, 22)
local last, run, longest, total = a1 * 256 + a2, b1 * 256 + b2, c1 * 256 + c2, d1 * 256 + d2
local settled, paid = e1 * 256 + e2, f1 * 256 + f2

if day <= settled and string.sub(stored, 26, 33) == token then return ((g1 * 256 + g2) * 256 + g3) * 65536 + run end
if day == last then return -run end
if day < settled then return 0 end

run = day == last + 1 and run + 1 or 1
month_days = last >= tonumber(ARGV[3]) and month_days + 1 or 1
if day > settled + 1 then paid = 0 end

local bonus = 0
if run > paid then
  paid = run
  for i = 8, #ARGV, 3 do
    local length = tonumber(ARGV[i])
    if run == length or (ARGV[i + 2] == '1' and run % length == 0) then bonus = bonus + tonumber(ARGV[i + 1]) end
  end
end
local granted = bonus + (day > settled and tonumber(ARGV[7]) or 0)
local points = math.min((((p1 * 256 + p2) * 256 + p3) * 256 + p4) * 256 + p5 + granted, 1099511627775)

-- Someone who has checked in live before has their first days, and room in any bitmap begun since.
local tallies = total > 0 and was_live > 0 and {call('HGET', KEYS[5], ARGV[2]), call('HGET', KEYS[8], ARGV[2])}
if tallies and tallies[1] and tallies[2] then
  for i = 1, 2 do
    if call('SETBIT', KEYS[i * 3 + 1], offset, '1') == 0 then
      call('HSET', KEYS[i * 3 + 2], ARGV[2], format('%d:%s', string.match(tallies[i], '^%d+') + 1, token))
    end
  end
else
  --#include lib/bitmaps.lua
  offset = offset_of(KEYS[1], KEYS[2], user)
  set_day(4, KEYS[2], offset, ARGV[2], token)
  set_day(7, KEYS[2], offset, ARGV[2], token)
  set_bit(KEYS[13], KEYS[2], offset)
  write_at(KEYS[3], offset * RECORD, stored)
end

-- A score is group * 65536 + 65535 - value: the best of a group sort first, and their ties by ID.
call('ZADD', KEYS[10], format('%d', day * 65536 + 65535 - run), user)
if run == 1 then
  -- The board grows only when a run starts, so that is when a few lapsed members leave.
  local lapsed = math.min(call('ZCOUNT', KEYS[10], '-inf', (day - 2) * 65536 - 1), 4)
  if lapsed > 0 then call('ZREMRANGEBYRANK', KEYS[10], 0, lapsed - 1) end
end
if run > longest then
  longest = run
  call('ZADD', KEYS[11], format('%d', 65535 - longest), user)
end
call('ZADD', KEYS[12], format('%d', ARGV[4] * 65536 + 65535 - month_days), user)

-- Returns the bytes of n above the lowest, and the lowest. Arithmetic is cheaper than calling floor.
local function split(n) return (n - n % 256) / 256, n % 256 end
a1, a2 = split(day)
b1, b2 = split(run)
c1, c2 = split(longest)
d1, d2 = split(total + 1)
f1, f2 = split(paid)
p1, p5 = split(points)
p1, p4 = split(p1)
p1, p3 = split(p1)
p1, p2 = split(p1)
g1, g3 = split(granted)
g1, g2 = split(g1)
call('SETRANGE', KEYS[3], format('%d', offset * RECORD),
  string.char(a1, a2, b1, b2, c1, c2, d1, d2, a1, a2, f1, f2, month_days, p1, p2, p3, p4, p5, g1, g2, g3) .. ARGV[5])

if ARGV[6] ~= '' then call('HSET', KEYS[14], offset, ARGV[6]) end
if KEYS[15] and granted > 0 then
  --#include lib/outbox.lua
  local t1, t2, t3, t4 = string.byte(ARGV[5], 1, 4)
  announce(KEYS[15], KEYS[16], token, user, day, ((t1 * 256 + t2) * 256 + t3) * 256 + t4, granted, bonus, run)
end
return granted * 65536 + run
