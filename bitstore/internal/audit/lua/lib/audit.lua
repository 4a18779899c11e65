-- Commits an entry from Log.Pending with the script's change; '' is no entry.
local function commit_audit(pending, entry)
  if entry ~= '' then redis.call('ZADD', pending, 0, entry) end
end
