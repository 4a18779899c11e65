-- Commits what Go decided from users' histories, for each user whose record has not changed since.
-- KEYS: the shared keys, changes, notes, pending audit entries, grants, their due times
-- ARGV: day, 'set', 'set-active', 'clear' or 'keep', token, Unix time, note, then the arguments of commit for each user
-- Result: for each user, 1 if written and 0 if their record had changed.
--#include day_keys
--#include shared_keys
--#include bitmaps
--#include days
--#include more_days
--#include records
--#include audit
--#include outbox
local changes, notes, pending, grants, due = unpack(KEYS, own_keys)
local day, action, token, now, note = unpack(ARGV, 1, 5)
-- Users leave the boards last, as that may remove a board's key.
local leaving = {[current_board] = {}, [longest_board] = {}, [month_board] = {}}

local function place(board, score, user)
  if score == '' then table.insert(leaving[board], user) else call('ZADD', board, score, user) end
end

-- Changes, a score and the audit entry are '' for none. With 0 points to announce, the webhook is not told.
local ARGS_PER_USER = 13
local function commit(user, offset, old_record, new_record, new_changes, first, current, longest, month, announced, bonus, streak, entry)
  offset = tonumber(offset)
  if read_record(records, offset) ~= old_record then return 0 end

  write_at(records, offset * RECORD_SIZE, new_record)
  if new_changes ~= '' then call('HSET', changes, offset, new_changes) end
  if action == 'clear' then
    remove_from_day(checkin_day, offset, day, tonumber(first), token)
    call('HDEL', notes, offset)
  elseif action ~= 'keep' then
    add_to_day(checkin_day, names, offset, day, token)
    if action == 'set-active' then add_to_day(active_day, names, offset, day, token) end
    set_bit(known, names, offset)
    if note ~= '' then call('HSET', notes, offset, note) end
  end
  place(current_board, current, user)
  place(longest_board, longest, user)
  place(month_board, month, user)
  if announced ~= '0' then announce(grants, due, token, user, day, now, announced, bonus, streak) end
  commit_audit(pending, entry)
  return 1
end

local written = {}
for i = 6, #ARGV, ARGS_PER_USER do written[#written + 1] = commit(unpack(ARGV, i, i + ARGS_PER_USER - 1)) end
for board, users in pairs(leaving) do
  if #users > 0 then call('ZREM', board, unpack(users)) end
end
return written
