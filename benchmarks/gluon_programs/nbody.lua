local function move(bodies, body)
  local x, y, z, vx, vy, vz, mass = table.unpack(body)
  for _, other in ipairs(bodies) do
    local dx, dy, dz = other[1] - x, other[2] - y, other[3] - z
    local squared = dx * dx + dy * dy + dz * dz + 0.01
    local scale = 0.001 * other[7] / (squared * math.sqrt(squared))
    vx, vy, vz = vx + dx * scale, vy + dy * scale, vz + dz * scale
  end
  return { x + vx * 0.001, y + vy * 0.001, z + vz * 0.001, vx, vy, vz, mass }
end
local function body(x, speed, mass) return { x, 0.0, 0.1 * x, 0.0, speed, 0.0, mass } end
local bodies = { body(0.0, 0.0, 100.0), body(1.0, 10.0, 0.1), body(-4.0, -5.0, 0.2), body(9.0, 3.3, 0.05) }
for _ = 1, 40000 do
  local moved = {}
  for at, one in ipairs(bodies) do moved[at] = move(bodies, one) end
  bodies = moved
end
local total = 0.0
for _, one in ipairs(bodies) do total = total + one[1] end
print(math.tointeger((math.modf(1000.0 * total))))
