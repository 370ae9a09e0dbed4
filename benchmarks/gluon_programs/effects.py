def count(rounds):
    for n in range(rounds, 0, -1):
        step = yield ("ask",)
        total = yield ("get",)
        yield ("throw", "negative") if total < 0 else ("put", (total + n * step) % 1000003)
    return (yield ("get",))


def handle(program, answer, names):
    reply = None
    try:
        while True:
            request = program.send(reply)
            reply = answer(request) if request[0] in names else (yield request)
    except StopIteration as stop:
        return stop.value


def state(request, cell=[0]):  # noqa: B006
    cell[:] = request[1:] or cell
    return cell[0]


try:
    next(handle(handle(count(150000), state, ("get", "put")), lambda _: 3, ("ask",)))
except StopIteration as stop:
    print(stop.value)
