local function build(depth) return depth > 0 and { build(depth - 1), build(depth - 1) } end
local function size(tree) return tree and 1 + size(tree[1]) + size(tree[2]) or 1 end
local total = 0
for _ = 1, 40 do total = total + size(build(14)) end
print(total)
