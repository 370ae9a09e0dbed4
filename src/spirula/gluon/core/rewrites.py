"""Shapes of Core that the simplifier looks for, and what it reads in their place."""

from spirula.gluon.core import nodes
from spirula.gluon.core.nodes import Block, Call, Const, Expr, Lambda, Primitive, Switch, Var


def has_plain_arguments(call: Call) -> bool:
    """Then they can be handed to whatever gives the function, even into the arms of a switch."""
    return all(isinstance(argument, (Var, Const)) for argument in call.arguments)


def joined_calls(block: Block) -> tuple[list[tuple[Var, Expr]], Expr]:
    """The bindings and the result, with `f = e; f x` written as `e x` where that is all that `f` is for."""
    bindings: list[tuple[Var, Expr]] = []
    for variable, value in [*block.bindings, (Var(), block.result)]:
        if isinstance(value, Call) and bindings and has_plain_arguments(value):
            callee, definition = bindings[-1]
            if value.function is callee and callee.uses == 1 and isinstance(definition, (Call, Switch)):
                if not callee.recursive:
                    value = Call(bindings.pop()[1], value.arguments, value.site)
        bindings.append((variable, value))
    return bindings[:-1], bindings[-1][1]


def comparisons(switch: Switch, compare: Primitive) -> Switch:
    """A match on an `Ordering`, asked of the two operands directly. `compare` gives GT for a NaN."""
    less, equal, greater = (switch.cases.get(tag, switch.default) for tag in ("LT", "EQ", "GT"))

    def test(name: str, then: Expr, otherwise: Expr) -> Switch:
        return nodes.branch(Primitive(name, compare.arguments, ()), then, otherwise)

    if less is equal:
        return test("less_equal", less, greater)
    if less is greater:
        return test("equal", equal, less)
    return test("less", less, equal if equal is greater else test("equal", equal, greater))


def fixed_parameters(variable: Var, function: Lambda) -> list[int]:
    """The places of the parameters that a recursive function uses, and passes on to itself unchanged.

    There are none if only its closures call it: then a copy would cost more than the one round that it saves.
    """
    if not any(part is variable for part in nodes.walk(function.body, into_lambdas=False)):
        return []
    calls = [part for part in nodes.walk(function.body) if isinstance(part, Call) and part.function is variable]
    return [
        at
        for at, parameter in enumerate(function.parameters)
        if 0 < len(calls) < parameter.uses and all(call.arguments[at] is parameter for call in calls)
    ]
