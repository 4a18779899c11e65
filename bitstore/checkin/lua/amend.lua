-- Commits what Go decided from users' histories, for each user whose record has not changed since and who can pay.
-- KEYS: records, rank log, the shared keys, changes, notes, pending audit entries, messages, their due times,
--       retired offsets, those of the books; then with 'clear' those of the removal
-- ARGV: day, 'set', 'set-active', 'clear' or 'keep', token, Unix time, note, program ('' for the default), the active day,
--       the line for earnings, how many users, the arguments of commit for each; then with 'clear', which takes one user, those of the removal
-- Result: for each user, 1 if written, 0 if their record or balance had changed, -1 if the books are not open;
--         then the length of the rank log
local records, rank_log, shared_keys = KEYS[1], KEYS[2], 3
--#include day_keys
--#include shared_keys
--#include bitmaps
--#include lists
--#include days
--#include rewrite_days
--#include records
--#include record_points
--#include balance
--#include rank_log
--#include audit
--#include outbox
local changes, notes, pending, messages, due, retired = unpack(KEYS, own_keys, own_keys + 5)
local books_keys = own_keys + 6
--#include books
local day, action, token, now, note, program, store_day, earned_line, users = unpack(ARGV, 1, 9)
local FIRST_USER, ARGS_PER_USER = 10, 16

-- Changes and the audit entry are '' for none. The ledger's entry is booked unless it moves no points.
local function commit(user, offset_text, old_record, new_record, new_changes, entry, earned, line, moved, ledger_entry, announced, ...)
  local offset = tonumber(offset_text)
  if (earned ~= '0' or moved ~= '0') and call('EXISTS', totals) == 0 then return -1 end
  if read_record(records, offset_text, program ~= '') ~= old_record or call('GETBIT', retired, offset_text) == 1 then return 0 end
  if tonumber(moved) < 0 and balance_of(default_records, balances, offset_text) + moved < 0 then return 0 end
  if action == 'clear' then
    if not commit_rewrite(books_keys + 4, FIRST_USER + ARGS_PER_USER) then return 0 end
    remove_from_open_day(checkin_day, offset, day, token)
    call('HDEL', notes, offset)
  elseif action ~= 'keep' then
    add_to_day(checkin_day, names, {offset}, day, token)
    if action == 'set-active' then add_to_day(active_day, names, {offset}, store_day, token) end
    set_bit(known, names, offset)
    if note ~= '' then call('HSET', notes, offset, note) end
  end
  if program == '' then write_at(records, offset * RECORD_SIZE, new_record) else call('HSET', records, offset_text, new_record) end
  log_change(rank_log, old_record, new_record, offset_text, user)
  if new_changes ~= '' then call('HSET', changes, offset, new_changes) end
  if earned ~= '0' then
    call('HINCRBY', totals, earned_line, earned)
    if program ~= '' then call('HINCRBY', balances, offset_text, earned) end
  end
  if moved ~= '0' then book(offset_text, line, moved, ledger_entry) end
  local points, bonus, streak, prize, freezes = ...
  announce(messages, due, announced, token, user, day, now, points, bonus, streak, program, prize, freezes)
  commit_audit(pending, entry)
  return 1
end

local result = {}
for n = 1, tonumber(users) do
  local at = FIRST_USER + (n - 1) * ARGS_PER_USER
  result[n] = commit(unpack(ARGV, at, at + ARGS_PER_USER - 1))
end
result[#result + 1] = call('LLEN', rank_log)
return result
