-- Blocks some users of one shard, or ends that. A block of one user alone outranks those of audiences, which add up.
-- One who is blocked alone keeps their reason, unless another comes with an audit entry.
-- KEYS: blocked, pending audit entries, then each user's ids
-- ARGV: the block or '', an audit entry or '', then the users, and last the only audience whose block ends or ''
-- Result: how many were blocked or freed
local blocked, pending, block, entry, only_of = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[#ARGV]
local new = block ~= '' and cjson.decode(block)
local changed, is_corrected, freed = 0, false, {}

local function without(audiences, unwanted)
  local others = {}
  for _, audience in ipairs(audiences) do
    if audience ~= unwanted then others[#others + 1] = audience end
  end
  return others
end

local function add_block(offset)
  if redis.call('HSETNX', blocked, offset, block) == 1 then return 1 end
  local old = cjson.decode(redis.call('HGET', blocked, offset))
  if old.audiences and new.audiences then
    for _, audience in ipairs(new.audiences) do
      old.audiences = without(old.audiences, audience)
      table.insert(old.audiences, audience)
    end
    redis.call('HSET', blocked, offset, cjson.encode(old))
  elseif old.audiences or entry ~= '' and old.reason ~= new.reason then
    redis.call('HSET', blocked, offset, block)
    is_corrected = true
  end
  return 0
end

local function free(offset)
  freed[#freed + 1] = offset
  return 1
end

local function end_block(offset)
  local stored = redis.call('HGET', blocked, offset)
  if not stored then return 0 end
  if only_of == '' then return free(offset) end
  local old = cjson.decode(stored)
  if not old.audiences then return 0 end
  old.audiences = without(old.audiences, only_of)
  if #old.audiences == 0 then return free(offset) end
  redis.call('HSET', blocked, offset, cjson.encode(old))
  return 0
end

for i = 3, #KEYS do
  local offset = redis.call('HGET', KEYS[i], ARGV[i])
  if offset then changed = changed + (new and add_block or end_block)(offset) end
end
if #freed > 0 then redis.call('HDEL', blocked, unpack(freed)) end
if (changed > 0 or is_corrected) and entry ~= '' then redis.call('ZADD', pending, 0, entry) end
return changed
