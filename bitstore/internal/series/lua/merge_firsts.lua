-- Makes some users of one shard known, and lowers their first days of one series. It skips erased users.
-- KEYS: names, known, retired, index, firsts
-- ARGV: token, then offset and day for each user
-- Result: 1
--#include bitmaps
--#include days
local names, known, retired, index, firsts = unpack(KEYS)
local anyone_erased = call('EXISTS', retired) == 1
for i = 2, #ARGV, 2 do
  if not anyone_erased or call('GETBIT', retired, ARGV[i]) == 0 then
    local offset = tonumber(ARGV[i])
    set_bit(known, names, offset)
    lower_first_day(firsts, index, offset, tonumber(ARGV[i + 1]), ARGV[1])
  end
end
return 1
