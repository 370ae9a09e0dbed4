"""Which functions need less watching, and which might run as machine code, where `specialize` has the last word."""

from spirula.gluon.core import nodes
from spirula.gluon.core.nodes import Block, Call, Expr, Field, Lambda, Make, Primitive, Switch, Var
from spirula.gluon.core.templates import TEMPLATES
from spirula.gluon.runtime.calls import BOUNDED, PURE

_NUMERIC_GROUPS = ("ints.", "floats.", "bytes.", "gpu.", "arrays.", "intrinsic.generate", "base.error")
_MAX_LIGHT = 200
# Each could double the size of a string.
_MAX_BOUNDED_CONCATS = 8
_LIGHT_GROUPS = (
    *"ints. floats. bytes. chars. gpu. base.show_ base.error".split(),
    *[f"strings.{name}" for name in "is_empty starts_with ends_with contains find slice trim".split()],
)


def lightness(function: Lambda) -> str | None:
    """`PURE` if it is small, with all that it calls, and has no effects. `BOUNDED` if it also takes few steps."""
    pending: list[tuple[Lambda, ...]] = [(function,)]
    size, concats, recurses = 0, 0, False
    for path in pending:
        size += path[-1].size
        if size >= _MAX_LIGHT:
            return None
        for part in nodes.walk(path[-1].body):
            if isinstance(part, Call):
                callee = nodes.known_function(part.function)
                if callee is None:
                    return None
                recurses |= callee in path
                pending += [] if callee in path else [(*path, callee)]
            elif isinstance(part, Primitive):
                if not (part.name in TEMPLATES or part.name.startswith(_LIGHT_GROUPS)):
                    return None
                concats += part.name == "concat"
    return PURE if recurses or concats > _MAX_BOUNDED_CONCATS else BOUNDED


def captures(variable: Var) -> list[Var]:
    """The local values that a function needs, itself or through the local functions that it mentions."""
    seen = {variable: None}
    functions = [variable]
    for current in functions:
        function = nodes.known_function(current)
        for free in function.free if function else ():
            if free.home is None and free not in seen:
                seen[free] = None
                functions.append(free)
    return [free for free in seen if not nodes.known_function(free)]


def writes_error(expr: Expr) -> bool:
    """Whether it only puts a message together and fails with it. Machine code leaves that to the bytecode."""
    return isinstance(expr, Block) and isinstance(expr.result, Primitive) and expr.result.name == "base.error"


def _native_parts(function: Lambda) -> list[Expr]:
    parts: list[Expr] = [function]
    for part in parts:
        parts += [operand for operand in part.operands() if not writes_error(operand)]
    return parts


class Candidates:
    def __init__(self) -> None:
        self.pure: dict[Var, bool] = {}

    def is_numeric(self, variable: Var) -> bool:
        """Whether it is a loop or recursion on numbers, which machine code could take over at any call."""
        function = nodes.known_function(variable)
        if function is None or not variable.recursive or any(free.recursive for free in captures(variable)):
            return False
        own = list(nodes.walk(function.body, into_lambdas=False))
        if any(isinstance(part, Call) and not nodes.known_function(part.function) for part in own):
            return False
        return not any(map(_is_closure, nodes.tails(function.body))) and self._is_pure(variable, function)

    def _is_pure(self, variable: Var, function: Lambda) -> bool:
        if variable not in self.pure:
            self.pure[variable] = True
            parts = _native_parts(function)
            self.pure[variable] = not _has_recursive_data(parts) and all([self._allows(part) for part in parts])
        return self.pure[variable]

    def _allows(self, part: Expr) -> bool:
        if isinstance(part, Primitive):
            if any(isinstance(getattr(argument, "value", 0), bytes) for argument in part.arguments):
                return part.name == "base.error"
            return "." not in part.name or (part.name.startswith(_NUMERIC_GROUPS) and "parse" not in part.name)
        function = nodes.known_function(part)
        return not (function and isinstance(part, Var) and part.home) or self._is_pure(part, function)


def _is_closure(expr: Expr) -> bool:
    return any(nodes.known_function(part) for part in (expr.arguments if isinstance(expr, Make) else [expr]))


def _has_recursive_data(parts: list[Expr]) -> bool:
    """Whether a recursive call takes a variant apart or builds one up, as on lists and trees."""
    values = {variable: value for part in parts if isinstance(part, Block) for variable, value in part.bindings}
    variants = {part.subject for part in parts if isinstance(part, Switch) and part.by_tag}

    def is_recursion(expr: Expr | None) -> bool:
        return isinstance(expr, Call) and isinstance(expr.function, Var) and expr.function.recursive

    def is_constructor(expr: Expr | None) -> bool:
        return isinstance(expr, Make) and isinstance(expr.tag, str)

    for part in parts:
        given = [values.get(operand) for operand in part.operands() if isinstance(operand, Var)]
        if is_constructor(part) and any(map(is_recursion, given)):
            return True
        if isinstance(part, Call) and is_recursion(part):
            own = nodes.known_function(part.function)
            for parameter, argument in zip(own.parameters if own else [], part.arguments, strict=False):
                value = values.get(argument) if isinstance(argument, Var) else None
                if isinstance(value, Field) and value.record is parameter and parameter in variants:
                    return True
                if isinstance(value, Make) and is_constructor(value) and parameter in value.arguments:
                    return True
    return False
