-- Helpers for lists of offsets, such as ',7,120,'. Offsets may be numbers or text.
local function is_list(text) return text and string.sub(text, 1, 1) == ',' end

local function is_listed(list, offset) return string.find(list, ',' .. offset .. ',', 1, true) ~= nil end

local function without(list, offset) return (string.gsub(list, ',' .. offset .. ',', ',')) end

-- A list ends at some share of the size of the shard's bitmap, or where searching it gets slow.
local function has_room(list, names, share)
  return #list < 48 or #list < math.min(48 + redis.call('LLEN', names) / 8 * share, 1024)
end
