def compose(f, g):
    return lambda x: f(g(x))


def add(a):
    return lambda b: (a + b) % 1000003


def run(count, x):
    steps = [add(7), compose(add(1), lambda x: x * 2), lambda x: x // 3, compose(add(5), add(11))]
    for n in range(count, 0, -1):
        x = compose(steps[n % 4], add(n))(x)
    return x


print(run(1000000, 1))
