/**
 * Runs before every script. It removes access to files, processes and other code. It also restores the
 * functions that Lua 5.4 dropped from Lua 5.1, which Argo CD runs.
 */
export const LUA_PRELUDE = `
local tointeger, mathtype, rawtostring, format = math.tointeger, math.type, tostring, string.format
os = { time = os.time, date = os.date }
local modules = { os = os, string = string, table = table, math = math }
function require(name) return modules[name] or error("module '" .. rawtostring(name) .. "' is not available", 2) end
dofile, loadfile, load, warn, string.dump = nil
function print() end

function tostring(value) return rawtostring(mathtype(value) and tointeger(value) or value) end
function string.format(pattern, ...)
  local values, index = table.pack(...), 0
  for verb in string.gmatch(pattern, "%%[-+ #%d.]*(.)") do
    if verb ~= "%" then index = index + 1 end
    if mathtype(values[index]) == "float" then
      if verb == "d" then values[index] = math.modf(values[index]) end
      if verb == "s" then values[index] = tostring(values[index]) end
    end
  end
  return format(pattern, table.unpack(values, 1, values.n))
end
unpack, string.gfind, math.mod = table.unpack, string.gmatch, math.fmod
function table.getn(list) return #list end
table.maxn = table.getn
function math.pow(base, exponent) return base ^ exponent end
`;
