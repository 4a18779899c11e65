-- Adds an entry for points that a user's balance has already, unless their ledger has changed.
-- KEYS: those of the books
-- ARGV: offset, how many entries the user had, points, entry
-- Result: 1 if written
local books_keys = 1
--#include books
local offset, entries, points, entry = unpack(ARGV)
if ledger_of(offset) ~= tonumber(entries) then return 0 end
add_entry(offset, points, entry)
return 1
