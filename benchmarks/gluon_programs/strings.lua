local total = 0
for n = 1, 100000 do
  local line = ("  item " .. n .. ": " .. n * n .. " "):match("^%s*(.-)%s*$")
  local rest = line:sub((line:find(": ", 1, true)))
  for at = 1, #rest do
    local byte = rest:byte(at)
    if byte >= 48 and byte <= 57 then total = total + 1 end
  end
  if line:sub(-1) == "6" then total = total + 1 end
end
print(total)
