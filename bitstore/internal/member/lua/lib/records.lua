-- Reads users' records, whose layout is in record.go. Offsets may be numbers or text.
local RECORD_SIZE, POINTS_START, POINTS_SIZE = 40, 13, 5
local BLANK_RECORD = string.rep('\0', RECORD_SIZE)

-- Someone without an offset or a record has one of zeros. One of the wrong length is read as Go reads it.
local function read_record(records, offset, is_hash)
  if not offset then return BLANK_RECORD end
  local bytes
  if is_hash then
    bytes = redis.call('HGET', records, offset) or ''
  else
    local start = offset * RECORD_SIZE
    bytes = redis.call('GETRANGE', records, string.format('%d', start), string.format('%d', start + RECORD_SIZE - 1))
  end
  if #bytes == RECORD_SIZE then return bytes end
  return string.sub(bytes .. BLANK_RECORD, 1, RECORD_SIZE)
end

-- Reads the points of a record, or those at the start of other bytes.
local function points_in(bytes, start)
  local n = 0
  for i = 1, POINTS_SIZE do n = n * 256 + (string.byte(bytes, (start or POINTS_START) + i) or 0) end
  return n
end

local function balance_of(default_records, balances, offset)
  return points_in(read_record(default_records, offset)) + (redis.call('HGET', balances, offset) or 0)
end
