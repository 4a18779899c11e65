-- How many of KEYS one day of a series takes.
local DAY_KEYS = 3
