-- Makes each library call pay beforehand for the most that it can do, since no hook runs inside one.
-- luacheck: globals string table unpack
local charge = ...
local find, gmatch, sub, max = string.find, string.gmatch, string.sub, math.max
local tostring, tonumber, type, select = tostring, tonumber, type, select
local getmetatable, error = getmetatable, error

local function longest_run(text, class)
  if class == "." then return #text end
  local longest = 0
  charge(#text * #class)
  for run in gmatch(text, class .. "+") do longest = max(longest, #run) end
  return longest
end

-- Where the single item that starts at `at` ends.
local function end_of_item(pattern, at)
  local first = sub(pattern, at, at)
  if first == "%" then return at + 1 end
  if first ~= "[" then return at end
  at = at + (sub(pattern, at + 1, at + 1) == "^" and 2 or 1)
  repeat at = at + (sub(pattern, at, at) == "%" and 2 or 1) until at > #pattern or sub(pattern, at, at) == "]"
  return at
end

-- Each repetition multiplies the ways to try by the longest run that it can take. The last cannot fail, and those that
-- take anything share the text among them.
local function worst_case(text, pattern)
  local is_anchored = sub(pattern, 1, 1) == "^"
  local ways, pending, shared, at = is_anchored and 1 or #text + 1, 1, is_anchored and 0 or 1, is_anchored and 2 or 1
  while at <= #pattern do
    local last = end_of_item(pattern, at)
    local item, mark = sub(pattern, at, last), sub(pattern, last + 1, last + 1)
    at = last + 1
    if item ~= "(" and item ~= ")" then
      ways, pending = ways * pending, 1
      if find(item, "^%%[b%d]") then
        ways = ways * (#text + 1)
      elseif mark == "?" then
        pending, at = 2, at + 1
      elseif mark == "*" or mark == "+" or mark == "-" then
        shared = shared + (item == "." and 1 or 0)
        pending, at = longest_run(text, item == "^" and "%^" or item) / (item == "." and shared or 1) + 1, at + 1
      end
    end
  end
  return ways * max(1, #pattern / 16) + #text
end

for _, name in ipairs({"find", "match", "gmatch", "gsub"}) do
  local search = string[name]
  string[name] = function(text, pattern, third, is_plain, ...)
    local subject, wanted = tostring(text), tostring(pattern)
    local is_literal = (name == "find" and is_plain) or not find(wanted, "[%*%+%-%?%%]")
    charge(is_literal and #subject * max(1, #wanted / 16) or worst_case(subject, wanted))
    return search(text, pattern, third, is_plain, ...)
  end
end

local rep = string.rep
function string.rep(text, count, ...)
  charge(max(tonumber(count) or 0, 0))
  return rep(text, count, ...)
end

for name, price in pairs({insert = 1, remove = 1, concat = 1, unpack = 1, sort = 40}) do
  local call = table[name]
  table[name] = function(list, ...)
    local size = type(list) == "table" and #list or 0
    local is_at_end = (name == "insert" and select("#", ...) == 1) or (name == "remove" and select("#", ...) == 0)
    -- Its `__len` could give us one length and the library another.
    local may_shift = not is_at_end and name ~= "concat" and name ~= "unpack"
    if may_shift and getmetatable(list) ~= nil then error("table." .. name .. " of a list with a metatable", 2) end
    charge(is_at_end and 0 or max(size, 0) * price)
    return call(list, ...)
  end
end
unpack = table.unpack
string.gfind = string.gmatch
