-- The keys that Checkins.sharedKeys lists. A script's own keys follow, from own_keys on.
local names, known, records, current_board, longest_board, month_board = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5], KEYS[6]
local checkin_day, active_day, own_keys = 7, 7 + DAY_KEYS, 7 + 2 * DAY_KEYS
