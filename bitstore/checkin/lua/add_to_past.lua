-- Replaces the pasts and one year's sums of some offsets, if those and the retired offsets are as Go read them.
-- KEYS: pasts, the year's sums, retired
-- ARGV: the first offset, how many (both multiples of 8), the three old parts, the two new parts
-- Result: 1 if written, 0 if any had changed
local pasts, sums, retired = unpack(KEYS)
local start, count, old_pasts, old_sums, old_retired, new_pasts, new_sums = unpack(ARGV)
local past_size, sum_size = #new_pasts / count, #new_sums / count

local function part(key, width) return redis.call('GETRANGE', key, start * width, (start + count) * width - 1) end
if part(pasts, past_size) ~= old_pasts or part(sums, sum_size) ~= old_sums or part(retired, 1 / 8) ~= old_retired then return 0 end
redis.call('SETRANGE', pasts, start * past_size, new_pasts)
redis.call('SETRANGE', sums, start * sum_size, new_sums)
return 1
