-- Lets one run of a script make several calls: see Client.RunEach. A call takes its keys and arguments in order.
-- KEYS: those of each call
-- ARGV: for each call, how many keys and arguments it has, and then its arguments
local KEYS, ARGV, key_at, arg_at, last_arg = KEYS, ARGV, 0, 0, 0

local function next_key()
  key_at = key_at + 1
  return KEYS[key_at]
end

local function next_arg()
  arg_at = arg_at + 1
  return ARGV[arg_at]
end

-- Returns the next argument's number of arguments.
local function next_args()
  local first = arg_at + 2
  arg_at = arg_at + 1 + ARGV[arg_at + 1]
  return unpack(ARGV, first, arg_at)
end

local function has_more_args() return arg_at < last_arg end

-- Returns each call's result. If one fails, the others go on.
local function each_call(run)
  local results = {}
  while arg_at < #ARGV do
    local last_key = key_at + ARGV[arg_at + 1]
    last_arg = arg_at + 2 + ARGV[arg_at + 2]
    arg_at = arg_at + 2
    local is_done, result = pcall(run)
    if not is_done then
      result = type(result) == 'table' and result or {err = result}
      if string.find(result.err, 'READONLY') then return result end -- so that the driver leaves a former master
    end
    results[#results + 1] = result
    key_at, arg_at = last_key, last_arg
  end
  return results
end
