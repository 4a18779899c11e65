-- The steps of keyspace.Erasure, by name.
local erasures = {}

function erasures.bit(key, offset)
  if redis.call('GETBIT', key, offset) == 1 then redis.call('SETBIT', key, offset, 0) end
end

function erasures.listed(key, offset)
  local rest, found = string.gsub(redis.call('GET', key) or '', ',' .. offset .. ',', ',')
  if found == 0 then return end
  if rest == ',' then return redis.call('DEL', key) end
  redis.call('PERSIST', key) -- changes nothing, but a full Redis lets a script go on once it has begun to write
  redis.call('SET', key, rest)
end

function erasures.field(key, offset) redis.call('HDEL', key, offset) end

function erasures.member(key, _, _, user) redis.call('ZREM', key, user) end

function erasures.bytes(key, offset, fill)
  local start = tonumber(offset) * #fill
  -- Past the end of a string there are zeros already.
  if redis.call('STRLEN', key) > start or fill ~= string.rep('\0', #fill) then redis.call('SETRANGE', key, start, fill) end
end

function erasures.around(key, offset, fill)
  local kept, width = string.byte(fill, 1, 2)
  local start = tonumber(offset) * (#fill - 2)
  redis.call('SETRANGE', key, start + kept + width, string.sub(fill, 3 + kept + width))
  redis.call('SETRANGE', key, start, string.sub(fill, 3, 2 + kept))
end

function erasures.whole(key, _, fill)
  if fill == '' then redis.call('UNLINK', key) else redis.call('SET', key, fill) end
end
