-- Checks a user in on a day after all their others, which needs no history.
-- KEYS: 1 ids, 2 names, 3 records, 4-6 checkin day, 7-9 active day, 10-12 boards (current, longest, month),
--       13 known, 14 notes, 15 outbox, 16 outbox due
-- ARGV: 1 user, 2 day, 3 first day of its month, 4 month number, 5 Unix time, 6 token, 7 note,
--       8 '1' to queue for the webhook, 9 daily points, then length, points and '1' to repeat for each milestone
-- Result: {outcome, streak, points}; the outcome is 1 first, 0 done before, -1 the day is not the latest.
--#include lib/bitmaps.lua
--#include lib/records.lua
local user, day, token = ARGV[1], tonumber(ARGV[2]), ARGV[6]
local offset = offset_of(KEYS[1], KEYS[2], user)
local stored = read_record(KEYS[3], offset)
local a1, a2, b1, b2, c1, c2, d1, d2, e1, e2, f1, f2, month_days, p1, p2, p3, p4, p5, g1, g2, g3 =
  string.byte(stored, 1, 21)
local last, run, longest, total = a1 * 256 + a2, b1 * 256 + b2, c1 * 256 + c2, d1 * 256 + d2
local settled, paid = e1 * 256 + e2, f1 * 256 + f2

if string.sub(stored, 26, 33) == token then return {1, run, (g1 * 256 + g2) * 256 + g3} end
if day == last then return {0, run, 0} end
if day < settled then return {-1, 0, 0} end

run = day == last + 1 and run + 1 or 1
month_days = last >= tonumber(ARGV[3]) and month_days + 1 or 1
if day > settled + 1 then paid = 0 end

local bonus = 0
if run > paid then
  paid = run
  for i = 10, #ARGV, 3 do
    local length = tonumber(ARGV[i])
    if run == length or (ARGV[i + 2] == '1' and run % length == 0) then bonus = bonus + tonumber(ARGV[i + 1]) end
  end
end
local granted = bonus + (day > settled and tonumber(ARGV[9]) or 0)
local points = math.min((((p1 * 256 + p2) * 256 + p3) * 256 + p4) * 256 + p5 + granted, 1099511627775)

set_day(4, KEYS[2], offset, ARGV[2], token, total > 0)
set_day(7, KEYS[2], offset, ARGV[2], token, string.byte(stored, 22) > 0) -- they have checked in live before
if total == 0 then set_bit(KEYS[13], KEYS[2], offset) end

-- A score is group * 65536 + 65535 - value: the best of a group sort first, and their ties by ID.
if run == 1 then
  -- The board grows only when a run starts, so that is when a few lapsed members leave.
  local lapsed = math.min(call('ZCOUNT', KEYS[10], '-inf', (day - 2) * 65536 - 1), 4)
  if lapsed > 0 then call('ZREMRANGEBYRANK', KEYS[10], 0, lapsed - 1) end
end
call('ZADD', KEYS[10], int(day * 65536 + 65535 - run), user)
if run > longest then
  longest = run
  call('ZADD', KEYS[11], int(65535 - longest), user)
end
call('ZADD', KEYS[12], int(tonumber(ARGV[4]) * 65536 + 65535 - month_days), user)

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
local t1, t4 = split(tonumber(ARGV[5]))
local t2, t3
t1, t3 = split(t1)
t1, t2 = split(t1)
local record = string.char(a1, a2, b1, b2, c1, c2, d1, d2, a1, a2, f1, f2, month_days, p1, p2, p3, p4, p5, g1, g2, g3,
  t1, t2, t3, t4) .. token
if total > 0 then
  call('SETRANGE', KEYS[3], int(offset * RECORD), record)
else
  write_at(KEYS[3], offset * RECORD, record .. string.sub(stored, 34))
end

if ARGV[7] ~= '' then call('HSET', KEYS[14], offset, ARGV[7]) end
if ARGV[8] == '1' and granted > 0 then
  announce(KEYS[15], KEYS[16], token, user, day, ARGV[5], granted, bonus, run)
end
return {1, run, granted}
