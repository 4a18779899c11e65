-- A user's points: those in their record of the default program, and the rest. It needs the libraries records and record_points.
local function balance_of(default_records, balances, offset)
  local record = read_record(default_records, offset)
  return points_in(record) + (redis.call('HGET', balances, offset) or 0)
end
