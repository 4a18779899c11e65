-- Replaces a stretch of each of two strings, if both are as Go read them.
-- KEYS: 1 past, 2 a year's sums
-- ARGV: position, old bytes and new bytes for each key
-- Result: 1 if written, 0 if either had changed
for i = 1, 2 do
  local position, old, new = tonumber(ARGV[i * 3 - 2]), ARGV[i * 3 - 1], ARGV[i * 3]
  if redis.call('GETRANGE', KEYS[i], position, position + #new - 1) ~= old then return 0 end
end
for i = 1, 2 do redis.call('SETRANGE', KEYS[i], ARGV[i * 3 - 2], ARGV[i * 3]) end
return 1
