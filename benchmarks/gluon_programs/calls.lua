local function compose(f, g) return function(x) return f(g(x)) end end
local function add(a) return function(b) return (a + b) % 1000003 end end
local steps = { add(7), compose(add(1), function(x) return x * 2 end), function(x) return x // 3 end, compose(add(5), add(11)) }
local x = 1
for n = 1000000, 1, -1 do x = compose(steps[n % 4 + 1], add(n))(x) end
print(x)
