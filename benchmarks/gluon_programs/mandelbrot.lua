local total = 0
for row = 0, 299 do
  for column = 0, 299 do
    local cx, cy, x, y, n = column / 100.0 - 1.5 - 0.5, row / 100.0 - 1.5, 0.0, 0.0, 0
    while n < 100 and x * x + y * y <= 4.0 do x, y, n = x * x - y * y + cx, 2.0 * x * y + cy, n + 1 end
    total = total + n
  end
end
print(total)
