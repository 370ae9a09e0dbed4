def satisfy(test):
    return lambda text, at: (text[at], at + 1) if at < len(text) and test(text[at]) else None


def bind(first, rest):
    return lambda text, at: (found := first(text, at)) and rest(found[0])(text, found[1])


def wrap(value):
    return lambda text, at: (value, at)


def either(first, second):
    return lambda text, at: first(text, at) or second(text, at)


def repeat(item, step, total):
    return either(bind(item, lambda value: repeat(item, step, step(total, value))), wrap(total))


def lexeme(item):
    return bind(item, lambda value: repeat(satisfy(str.isspace), lambda kept, _: kept, value))


def symbol(sign, value=None):
    return bind(lexeme(satisfy(sign.__eq__)), lambda _: wrap(value))


def chain(operand, operator):
    step = bind(operator, lambda combine: bind(operand, lambda right: wrap((combine, right))))
    return bind(operand, lambda first: repeat(step, lambda left, pair: pair[0](left, pair[1]), first))


def expression():
    digit = bind(satisfy(str.isdigit), lambda letter: wrap(int(letter)))
    number = lexeme(bind(digit, lambda first: repeat(digit, lambda total, last: total * 10 + last, first)))
    inner = bind(symbol("("), lambda _: bind(expression(), lambda value: symbol(")", value)))
    product = chain(either(number, inner), symbol("*", int.__mul__))
    return chain(product, either(symbol("+", int.__add__), symbol("-", int.__sub__)))


print(sum(expression()(f"{n} * (12 + 345) - (6 * (78 - 9) + 10) * 2", 0)[0] for n in range(1, 4001)))
