-- Adds an entry for points that a user's balance has already, unless their ledger has changed.
-- KEYS: ledger
-- ARGV: offset, how many entries the user had, points, entry
-- Result: 1 if written
--#include books
local ledger = KEYS[1]
local offset, entries, points, entry = unpack(ARGV)
if ledger_of(ledger, offset) ~= tonumber(entries) then return 0 end
add_entry(ledger, offset, points, entry)
return 1
