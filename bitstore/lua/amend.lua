-- Commits what Go decided from users' histories, for each user whose record has not changed since.
-- KEYS: 1 names, 2 records, 3 changes, 4-6 checkin day, 7-9 active day, 10-12 boards (current, longest, month),
--       13 known, 14 notes, 15 outbox, 16 outbox due
-- ARGV: 1 day, 2 'set', 'set-active', 'clear' or 'keep', 3 token, 4 Unix time, 5 note, then 12 for each user:
--       ID, offset, old record, new record, changes, first day, three scores ('' for none),
--       and for the webhook: points (0 for no message), bonus, streak
-- Result: for each user, 1 if written and 0 if their record had changed.
--#include lib/bitmaps.lua
--#include lib/records.lua
--#include lib/outbox.lua
local day, action, token = ARGV[1], ARGV[2], ARGV[3]
-- Users leave the boards last, as that may remove a board's key.
local leaving = {[0] = {}, {}, {}}

local function commit(i)
  local user, offset = ARGV[i], tonumber(ARGV[i + 1])
  local record = read_record(KEYS[2], offset)
  if record ~= ARGV[i + 2] then return 0 end

  write_at(KEYS[2], offset * RECORD, ARGV[i + 3])
  if ARGV[i + 4] ~= '' then call('HSET', KEYS[3], offset, ARGV[i + 4]) end
  if action == 'clear' then
    clear_day(KEYS[4], KEYS[5], offset, day, token)
    local first = first_day(KEYS[6], offset)
    if first == tonumber(day) then move_first_day(KEYS[6], KEYS[5], offset, first, tonumber(ARGV[i + 5]), token) end
    call('HDEL', KEYS[14], offset)
  elseif action ~= 'keep' then
    set_day(4, KEYS[1], offset, day, token)
    if action == 'set-active' then set_day(7, KEYS[1], offset, day, token) end
    set_bit(KEYS[13], KEYS[1], offset)
    if ARGV[5] ~= '' then call('HSET', KEYS[14], offset, ARGV[5]) end
  end
  for board = 0, 2 do
    local score = ARGV[i + 6 + board]
    if score == '' then table.insert(leaving[board], user) else call('ZADD', KEYS[10 + board], score, user) end
  end
  if ARGV[i + 9] ~= '0' then
    announce(KEYS[15], KEYS[16], token, user, day, ARGV[4], ARGV[i + 9], ARGV[i + 10], ARGV[i + 11])
  end
  return 1
end

local written = {}
for i = 6, #ARGV, 12 do written[#written + 1] = commit(i) end
for board = 0, 2 do
  if #leaving[board] > 0 then call('ZREM', KEYS[10 + board], unpack(leaving[board])) end
end
return written
