local n = { "name", "n" }
local first, second = { "call", { "add", n, { "number", -1 } } }, { "call", { "add", n, { "number", -2 } } }
local body = { "if", { "less", n, { "number", 2 } }, n, { "let", "a", first, { "add", { "name", "a" }, second } } }
local function eval(scope, term)
  local kind = term[1]
  if kind == "number" then return term[2] end
  if kind == "name" then
    while scope[1] ~= term[2] do scope = scope[3] end
    return scope[2]
  end
  if kind == "add" then return eval(scope, term[2]) + eval(scope, term[3]) end
  if kind == "less" then return eval(scope, term[2]) < eval(scope, term[3]) and 1 or 0 end
  if kind == "if" then return eval(scope, eval(scope, term[2]) ~= 0 and term[3] or term[4]) end
  if kind == "let" then return eval({ term[2], eval(scope, term[3]), scope }, term[4]) end
  return eval({ "n", eval(scope, term[2]) }, body)
end
print(eval(nil, { "call", { "number", 26 } }))
