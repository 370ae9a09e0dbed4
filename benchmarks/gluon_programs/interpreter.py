N = ("name", "n")
FIRST, SECOND = ("call", ("add", N, ("number", -1))), ("call", ("add", N, ("number", -2)))
BODY = ("if", ("less", N, ("number", 2)), N, ("let", "a", FIRST, ("add", ("name", "a"), SECOND)))


def evaluate(scope, term):
    kind = term[0]
    if kind == "number":
        return term[1]
    if kind == "name":
        while scope[0] != term[1]:
            scope = scope[2]
        return scope[1]
    if kind == "add":
        return evaluate(scope, term[1]) + evaluate(scope, term[2])
    if kind == "less":
        return int(evaluate(scope, term[1]) < evaluate(scope, term[2]))
    if kind == "if":
        return evaluate(scope, term[2] if evaluate(scope, term[1]) else term[3])
    if kind == "let":
        return evaluate((term[1], evaluate(scope, term[2]), scope), term[3])
    return evaluate(("n", evaluate(scope, term[1]), None), BODY)


print(evaluate(None, ("call", ("number", 26))))
