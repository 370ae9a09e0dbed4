local function encode(value)
  if type(value) ~= "table" then return type(value) == "string" and '"' .. value .. '"' or tostring(value) end
  local parts = {}
  for key, item in pairs(value) do parts[#parts + 1] = (value[1] and "" or encode(key) .. ":") .. encode(item) end
  return value[1] and "[" .. table.concat(parts, ",") .. "]" or "{" .. table.concat(parts, ",") .. "}"
end
local function decode(text, at)
  local first = text:sub(at, at)
  if first == '"' then return text:match('^"([^"]*)"()', at) end
  if first ~= "[" and first ~= "{" then
    local digits, after = text:match("^(%d+)()", at)
    return tonumber(digits), after
  end
  local result = {}
  repeat
    local key = #result + 1
    if first == "{" then key, at = decode(text, at + 1) end
    result[key], at = decode(text, at + 1)
  until text:sub(at, at) ~= ","
  return result, at + 1
end
local total = 0
for n = 1, 8000 do
  local text = encode({ id = n, name = "shape " .. n, points = { { x = n, y = 1 }, { x = 2, y = n }, { x = 3, y = 4 } } })
  local back = decode(text, 1)
  total = total + #text + back.id + back.points[2].y
end
print(total)
