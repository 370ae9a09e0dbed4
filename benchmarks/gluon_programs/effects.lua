local yield = coroutine.yield
local function count()
  for n = 150000, 1, -1 do
    local step, total = yield("ask"), yield("get")
    if total < 0 then yield("throw", "negative") else yield("put", (total + n * step) % 1000003) end
  end
  return "done", yield("get")
end
local function handle(program, answers)
  return function()
    local resume, reply = coroutine.wrap(program), nil
    while true do
      local name, value = resume(reply)
      if name == "done" then return name, value end
      reply = (answers[name] or function() return yield(name, value) end)(value)
    end
  end
end
local cell = 0
local state = { get = function() return cell end, put = function(value) cell = value end }
print((select(2, handle(handle(count, state), { ask = function() return 3 end })())))
