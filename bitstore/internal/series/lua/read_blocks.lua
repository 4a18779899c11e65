-- Reads some blocks of packed days, by way of their tables.
-- KEYS: packs
-- ARGV: for each day: its pack's position in KEYS, where the day begins, and the first and last byte of the part of its table
-- Result: for each day, that part of the table and the blocks that it covers
--#reads only
local function entry_at(bytes, at)
  local a, b, c, d = string.byte(bytes, at, at + 3)
  return ((a * 256 + b) * 256 + c) * 256 + d
end
local result = {}
for i = 1, #ARGV, 4 do
  local pack, blocks = KEYS[tonumber(ARGV[i])], ''
  local entries = redis.call('GETRANGE', pack, ARGV[i + 2], ARGV[i + 3])
  local from, to = #entries >= 8 and entry_at(entries, 1) or 0, #entries >= 8 and entry_at(entries, #entries - 3) or 0
  if to > from then
    blocks = redis.call('GETRANGE', pack, string.format('%d', ARGV[i + 1] + from), string.format('%d', ARGV[i + 1] + to - 1))
  end
  result[#result + 1] = entries
  result[#result + 1] = blocks
end
return result
