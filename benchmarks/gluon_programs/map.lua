local function insert(key, value, tree)
  if not tree then return { key, value, false, false } end
  if key < tree[1] then return { tree[1], tree[2], insert(key, value, tree[3]), tree[4] } end
  if key == tree[1] then return { key, value, tree[3], tree[4] } end
  return { tree[1], tree[2], tree[3], insert(key, value, tree[4]) }
end
local function find(key, tree)
  while tree and key ~= tree[1] do
    if key < tree[1] then tree = tree[3] else tree = tree[4] end
  end
  return tree and tree[2] or 0
end
local entries, total = false, 0
for n = 40000, 1, -1 do entries = insert(n * n * 7919 % 100003, n, entries) end
for n = 1, 100000 do total = total + find(n * 7919 % 100003, entries) end
print(total)
