-- The steps of keyspace.Erasure, by name.
local erasures = {}

function erasures.bit(key, offset)
  if redis.call('GETBIT', key, offset) == 1 then redis.call('SETBIT', key, offset, 0) end
end

function erasures.field(key, offset) redis.call('HDEL', key, offset) end

function erasures.member(key, _, _, user) redis.call('ZREM', key, user) end

function erasures.bytes(key, offset, fill)
  local start = tonumber(offset) * #fill
  -- Past the end of a string there are zeros already.
  if redis.call('STRLEN', key) > start or fill ~= string.rep('\0', #fill) then redis.call('SETRANGE', key, start, fill) end
end
