local small = {}
for n = 2, 999 do
  local divisor = 2
  while divisor < n and n % divisor ~= 0 do divisor = divisor + 1 end
  if divisor == n then small[#small + 1] = n end
end
local total = #small
for start = 1000, 999999, 60 do
  local marks = 0
  for _, prime in ipairs(small) do
    for at = -start % prime, 59, prime do marks = marks | 1 << at end
  end
  total = total + 60
  while marks ~= 0 do marks, total = marks & marks - 1, total - 1 end
end
print(total)
