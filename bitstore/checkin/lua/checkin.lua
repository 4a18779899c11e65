-- Checks users in, each on a day after all their others, if that needs no history. Go puts the program's rules in front: see scriptFor.
-- It makes several calls in one run: see RunMerged. The rest of this comment is about one call.
-- KEYS: ids, records, rank log, the bitmaps of the check-in day and the active day, totals; unless IS_PLAIN, zones and balances;
--       then perhaps wide zones; after that perhaps the shared keys; then notes if there is a note,
--       pending audit entries if there is an entry, and messages and their due times if there is a webhook
-- ARGV: user; facts, in big-endian bytes: token (8), Unix time (4), day (2), first of its month (2), active day (2),
--       and unless IS_PLAIN the zone's code or ANY_ZONE (2) and the deadline with 0, 1, … freezes (3 each);
--       with the shared keys: note, audit entry, the record with which a revoked day may be done again or '', '1' if the user may join
-- Result: if it was first, (1 if the rank log is due to be shortened) * 2^48 + freezes * 2^40 + points * 2^16 + streak;
--         -streak if it was done before; or one of the constants in on_the_day.go
--
-- Every key, argument and function costs time at each run. So Go first sends only what most check-ins need,
-- and libraries are included only where they are needed.
--#include records
--#include rank_log
--#include quick_days
--#include zones
local NOT_THE_LATEST, WAS_REVOKED, NEEDS_SHARED_KEYS, NEEDS_HISTORY, NEEDS_ADMISSION, NEEDS_BOOKS, OTHER_ZONE =
  0, -65536, -65537, -65538, -65539, -65540, -70000
local call, KEYS, ARGV, byte, format = redis.call, KEYS, ARGV, string.byte, string.format
local QUICK_KEYS, QUICK_ARGS, ANY_ZONE = IS_PLAIN and 6 or 8, 2, 65535
local calls = tonumber(ARGV[1])
local keys_each, args_each = #KEYS / calls, (#ARGV - 1) / calls
local is_default, has_wide_zones, has_shared_keys = PROGRAM == '', keys_each > QUICK_KEYS, keys_each > QUICK_KEYS + 1

-- Writing a number is slow, and most calls need the same few. The keys are negative, as the stand-in for Redis
-- fills a table up to any positive key.
local texts = {}
local function text_of(number)
  texts[-number] = format('%d', number)
  return texts[-number]
end

local function check_in(key_at, arg_at)
  local ids, records, rank_log, checkin_bits, active_bits, totals, zones, balances = unpack(KEYS, key_at, key_at + QUICK_KEYS - 1)
  local user, facts, shared_keys, extras = ARGV[arg_at], ARGV[arg_at + 1], key_at + QUICK_KEYS + 1, arg_at + QUICK_ARGS
  local n1, n2, n3, n4, d1, d2, m1, m2, a1, a2, z1, z2 = byte(facts, 9, 20)
  local now, day, month_start, store_day = ((n1 * 256 + n2) * 256 + n3) * 256 + n4, d1 * 256 + d2, m1 * 256 + m2, a1 * 256 + a2
  local offset = call('HGET', ids, user)
  local record, record_start = read_record(records, offset, not is_default)
  --#include unpack_record

  if day <= record_settled and record_token == string.sub(facts, 1, #record_token) then
    return record_gained * 2 ^ 40 + record_granted * 65536 + record_run
  end
  if HAS_AUDIENCE and record_settled == 0 and not (has_shared_keys and ARGV[extras + 3] == '1') then return NEEDS_ADMISSION end
  if not IS_PLAIN and z1 * 256 + z2 ~= ANY_ZONE then
    local zone = not offset and 0 or zone_of(zones, has_wide_zones and KEYS[key_at + QUICK_KEYS], offset)
    if not zone then return NEEDS_SHARED_KEYS end
    if zone ~= z1 * 256 + z2 then return OTHER_ZONE - zone end
  end
  if day == record_last then return -record_run end
  if day < record_settled then return NOT_THE_LATEST end
  if day == record_settled and not (has_shared_keys and ARGV[extras + 2] == record) then return WAS_REVOKED end

  -- Go deals with a day that was frozen, and with one that a flight skipped.
  local continues = day == record_last + 1
  if record_freezes > MAX_FREEZES or record_covers ~= (continues and record_freezes or 0) then return NEEDS_HISTORY end
  if not continues and (now < record_deadline * 900 or record_deadline == 0 and store_day < record_last + 2) then return NEEDS_HISTORY end

  local run = continues and record_run + 1 or 1
  if day > record_settled + 1 then record_paid = 0 end
  local bonus, freezes, has_milestone, milestones = 0, 0, false, milestones_if_reached(run, record_total + 1)
  for i = 1, milestones and #milestones or 0 do
    local milestone = milestones[i]
    local count = milestone.total and record_total + 1 or run > record_paid and run
    if count == milestone.days or count and milestone.repeats and count % milestone.days == 0 then
      if milestone.is_noted then return NEEDS_HISTORY end
      has_milestone, bonus, freezes = true, bonus + milestone.points, math.min(freezes + milestone.freezes, MAX_FREEZES - record_freezes)
    end
  end
  if run > record_paid then record_paid = run end
  local granted = bonus + (day > record_settled and (CYCLE and CYCLE[(run - 1) % #CYCLE + 1] or DAILY_POINTS) or 0)

  if not (record_total > 0 and add_to_bitmap_days(checkin_bits, active_bits, offset, totals)) then
    if call('EXISTS', totals) == 0 then return NEEDS_BOOKS end
    if not has_shared_keys then return NEEDS_SHARED_KEYS end
    --#include day_keys
    --#include shared_keys
    --#include bitmaps
    --#include lists
    --#include days
    local token, day_text = string.sub(facts, 1, 8), text_of(day)
    offset = offset_of(ids, names, user)
    call('SETBIT', open_bitmap(active_day, text_of(store_day), token), offset, '1')
    set_bit(known, names, offset)
    if is_default then
      call('SETBIT', open_bitmap(checkin_day, day_text, token), offset, '1')
      record_start = offset * RECORD_SIZE
      write_at(records, record_start, record)
    else
      add_to_day(checkin_day, names, {int(offset)}, day_text, token)
    end
  end

  local before, earned, MOST_POINTS = record, granted, 2 ^ 40 - 1
  if record_points + earned > MOST_POINTS then earned = MOST_POINTS - record_points end
  if run > record_longest then record_longest = run end
  record_month_days = record_last >= month_start and record_month_days + 1 or 1
  record_last, record_settled, record_run, record_total = day, day, run, record_total + 1
  record_points, record_granted, record_at, record_token = record_points + earned, granted, now, facts -- packing keeps the start of the token
  record_freezes, record_gained = record_freezes + freezes, freezes
  record_covers = record_freezes
  if IS_PLAIN then
    record_deadline = 0
  else
    local q1, q2, q3 = byte(facts, 21 + record_freezes * 3, 23 + record_freezes * 3)
    local deadline = (q1 * 256 + q2) * 256 + q3
    if deadline > record_deadline then record_deadline = deadline end
  end
  --#include pack_record
  if is_default then call('SETRANGE', records, record_start, record) else call('HSET', records, offset, record) end
  if earned > 0 then
    earned = texts[-earned] or text_of(earned)
    call('HINCRBY', totals, (texts[-store_day] or text_of(store_day)) .. EARNED_LINE, earned)
    if not is_default then call('HINCRBY', balances, offset, earned) end
  end
  local is_log_long = log_change(rank_log, before, record, offset, user) % LONG_LOG == 0

  if has_shared_keys then
    --#include day_keys
    --#include shared_keys
    local note, entry, next_key = ARGV[extras], ARGV[extras + 1], own_keys
    if note ~= '' then
      call('HSET', KEYS[next_key], offset, note)
      next_key = next_key + 1
    end
    if entry ~= '' then
      --#include audit
      commit_audit(KEYS[next_key], entry, 'streak', run, 'points_paid', granted)
      next_key = next_key + 1
    end
    if next_key < key_at + keys_each then
      --#include outbox
      local what = (SENDS_GRANTS and granted + freezes > 0 and 'grant ' or '') .. (SENDS_MILESTONES and has_milestone and run or '')
      announce(KEYS[next_key], KEYS[next_key + 1], what, string.sub(facts, 1, 8), user, day, text_of(now), granted, bonus, run, PROGRAM, '', freezes)
    end
  end
  return (is_log_long and 2 ^ 48 or 0) + freezes * 2 ^ 40 + granted * 65536 + run
end

local results = {}
for i = 1, calls do
  local is_done, result = pcall(check_in, 1 + (i - 1) * keys_each, 2 + (i - 1) * args_each)
  if not is_done then -- the other calls go on
    result = type(result) == 'table' and result or {err = result}
    if string.find(result.err, 'READONLY') then return result end -- so that the driver leaves a former master
  end
  results[i] = result
end
return results
