-- Helpers for scripts that write a user's check-in record. record.go has its layout.
local RECORD = 40

-- Someone without an offset, or past the end of the string, has a record of zeros.
local function read_record(records, offset)
  local record = offset and redis.call('GETRANGE', records,
    string.format('%d', offset * RECORD), string.format('%d', offset * RECORD + RECORD - 1))
  return record and #record == RECORD and record or string.rep('\0', RECORD)
end
