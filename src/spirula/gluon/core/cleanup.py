"""What the simplifier knows about operations, and the tidying of a block that it has finished."""

from spirula.gluon.core import nodes
from spirula.gluon.core.nodes import Block, Call, Const, Expr, Field, Lambda, Make, Primitive, Switch, Var

_PURE = frozenset("less less_equal equal compare not Float+ Float- Float* Float/ length".split())
_FOLDS = {
    "Int+": lambda left, right: left + right,
    "Int-": lambda left, right: left - right,
    "Int*": lambda left, right: left * right,
    "Float+": lambda left, right: left + right,
    "Float-": lambda left, right: left - right,
    "Float*": lambda left, right: left * right,
    "less": lambda left, right: left < right,
    "less_equal": lambda left, right: left <= right,
    "equal": lambda left, right: left == right,
    "not": lambda value: not value,
}


def fold(name: str, arguments: list[Expr]) -> Const | None:
    values = [argument.value for argument in arguments if isinstance(argument, Const)]
    if name not in _FOLDS or len(values) < len(arguments):
        return None
    result = _FOLDS[name](*values)  # type: ignore[operator]
    return None if name.startswith("Int") and not -(1 << 63) <= result < 1 << 63 else Const(result)


def is_pure(expr: Expr) -> bool:
    """Whether evaluating it can neither fail, nor loop, nor be noticed."""
    if isinstance(expr, Primitive):
        return expr.name in _PURE
    if isinstance(expr, Switch):
        return not any(isinstance(part, (Call, Block, Switch)) or not is_pure(part) for part in expr.operands())
    return not isinstance(expr, (Call, Block))


def only_builds(function: Lambda, depth: int = 0) -> bool:
    """Whether a call just puts closures and records together, as an instance's constructor does."""
    for part in nodes.walk(function.body, into_lambdas=False):
        if isinstance(part, Call):
            callee = nodes.known_function(part.function)
            if callee is None or not callee.size or depth > 6 or not only_builds(callee, depth + 1):
                return False
        elif not isinstance(part, (Var, Const, Lambda, Make, Field, Block)):
            return False
    return True


def count_uses(expr: Expr, step: int = 1) -> int:
    """Add `step` to each variable's count for each mention. Returns the number of nodes."""
    size = 0
    for part in nodes.walk(expr):
        size += 1
        if isinstance(part, Var):
            part.uses += step
    return size


def tidy(bindings: list[tuple[Var, Expr]], result: Expr) -> Expr:
    """Drop what is unused, last first, and put a final call back in tail position."""
    kept = []
    for variable, value in reversed(bindings):
        if variable.uses == 0 and is_pure(value):
            count_uses(value, -1)
        else:
            kept.append((variable, value))
    if kept and kept[0][0] is result and result.uses == 1 and result.home is None:
        if not isinstance(kept[0][1], Lambda):
            result = kept.pop(0)[1]
    kept.reverse()
    return nodes.block(kept, result)


def measure(function: Lambda) -> None:
    """Set the size and the free local variables, using those of the lambdas inside."""
    bound = set(function.parameters)
    mentioned: dict[Var, None] = {}
    size = 1
    for part in nodes.walk(function.body, into_lambdas=False):
        if isinstance(part, Var):
            mentioned[part] = None
        elif isinstance(part, Block):
            bound.update([variable for variable, _ in part.bindings])
        elif isinstance(part, Lambda):
            mentioned.update(dict.fromkeys(part.free))
            size += part.size
        elif not isinstance(part, Const):
            size += 1
    function.size = size
    function.free = [variable for variable in mentioned if variable.home is None and variable not in bound]
