-- Commits an entry from Log.Pending with the script's change; '' is no entry.
-- Further arguments are the name and the number of each fact that only the script knows.
local function commit_audit(pending, entry, ...)
  if entry == '' then return end
  local added, facts = {...}, {}
  for i = 1, #added, 2 do facts[#facts + 1] = string.format('{"name":"%s","value":%d}', added[i], added[i + 1]) end
  if #facts > 0 then entry = entry .. '\n[' .. table.concat(facts, ',') .. ']' end
  redis.call('ZADD', pending, 0, entry)
end
