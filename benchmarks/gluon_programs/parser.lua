local function satisfy(pattern)
  return function(text, at)
    local letter = text:sub(at, at)
    if letter:find(pattern) then return at + 1, letter end
  end
end
local function bind(first, rest)
  return function(text, at)
    local after, value = first(text, at)
    if after then return rest(value)(text, after) end
  end
end
local function wrap(value) return function(_, at) return at, value end end
local function either(first, second)
  return function(text, at)
    local after, value = first(text, at)
    if after then return after, value end
    return second(text, at)
  end
end
local function many(item, step, total)
  return either(bind(item, function(value) return many(item, step, step(total, value)) end), wrap(total))
end
local function lexeme(item)
  return bind(item, function(value) return many(satisfy("%s"), function(kept) return kept end, value) end)
end
local function symbol(sign, value) return bind(lexeme(satisfy("%" .. sign)), function() return wrap(value) end) end
local function chain(operand, operator)
  local step = bind(operator, function(f) return bind(operand, function(right) return wrap({ f, right }) end) end)
  return bind(operand, function(first) return many(step, function(left, pair) return pair[1](left, pair[2]) end, first) end)
end
local function expression()
  local digit = bind(satisfy("%d"), function(letter) return wrap(tonumber(letter)) end)
  local number = lexeme(bind(digit, function(first) return many(digit, function(a, b) return a * 10 + b end, first) end))
  local inner = bind(symbol("("), function() return bind(expression(), function(value) return symbol(")", value) end) end)
  local product = chain(either(number, inner), symbol("*", function(a, b) return a * b end))
  return chain(product, either(symbol("+", function(a, b) return a + b end), symbol("-", function(a, b) return a - b end)))
end
local total = 0
for n = 1, 4000 do total = total + select(2, expression()(n .. " * (12 + 345) - (6 * (78 - 9) + 10) * 2", 1)) end
print(total)
