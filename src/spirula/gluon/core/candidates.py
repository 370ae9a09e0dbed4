"""Which functions need less watching, and which might run as machine code, where `specialize` has the last word."""

from collections.abc import Container

from spirula.gluon.core import nodes
from spirula.gluon.core.nodes import Block, Call, Const, Expr, Lambda, Make, Primitive, Switch, Var
from spirula.gluon.core.templates import TEMPLATES
from spirula.gluon.runtime.calls import BOUNDED, PURE

_NUMERIC_GROUPS = ("ints.", "floats.", "bytes.", "gpu.", "arrays.", "intrinsic.generate", "base.error")
_MAX_REACHED = 300
_SMALL_LOOP = 8
_MAX_WEIGHT = 10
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


class _Facts:
    """What a function does by itself, with the lambdas inside it."""

    def __init__(self, function: Lambda, recursive: Container[object]) -> None:
        self.is_allowed = True
        self.size = function.size
        self.calls_unknown = self.has_boxes = self.copies = False
        self.mentions: dict[Var, None] = {}
        for part in _native_parts(function):
            if isinstance(part, Primitive):
                self.is_allowed &= _allows(part)
                self.copies |= part.name == "concat"
            elif isinstance(part, Call):
                self.calls_unknown |= not nodes.known_function(part.function)
            elif isinstance(part, (Make, Switch)):
                self.has_boxes |= (part.tag if isinstance(part, Make) else next(iter(part.cases))) in recursive
            elif isinstance(part, Var) and nodes.known_function(part):
                self.mentions[part] = None


class Candidates:
    """`roles` has each loop or recursion that machine code could take over at any call, as "native".

    To hand over a list or a tree takes longer than one pass over it. So a function on those must have another loop
    inside it, and that one is "inner": it counts its rounds for the one outside.
    """

    def __init__(self, module: Block, recursive: Container[object]) -> None:
        self._recursive = recursive
        self._facts: dict[Var, _Facts] = {}
        self.roles: dict[Var, str] = {}
        blocks = [part for part in nodes.walk(module) if isinstance(part, Block)]
        loops = {variable: None for block in blocks for variable, _ in block.bindings if _is_plain_loop(variable)}
        for variable in loops:
            reached = self._reached(variable)
            facts = [self._facts[one] for one in reached]
            if any(one.has_boxes for one in facts):
                if any(one.calls_unknown for one in facts) or not any(one.recursive for one in reached[1:]):
                    continue
                self.roles |= {one: "inner" for one in reached if one in loops and one not in self.roles}
            if reached:
                self.roles[variable] = "native"

    def weigh(self, variable: Var) -> tuple[int, bool]:
        """About how many rounds of a small loop one of this function's is worth, and whether it copies arrays."""
        own = self._facts[variable]
        facts = [own, *[self._facts[one] for one in own.mentions if not one.recursive]]
        weight = sum([one.size for one in facts]) // _SMALL_LOOP
        return min(max(weight, 1), _MAX_WEIGHT), any(one.copies for one in facts)

    def _reached(self, variable: Var) -> list[Var]:
        """The function and all that it leads to, or none if one of them does what machine code cannot."""
        found = {variable: None}
        reached = [variable]
        for current in reached:
            if current not in self._facts:
                function = nodes.known_function(current)
                assert function
                self._facts[current] = _Facts(function, self._recursive)
            if not self._facts[current].is_allowed or len(reached) > _MAX_REACHED:
                return []
            reached += [one for one in self._facts[current].mentions if one not in found]
            found |= self._facts[current].mentions
        return reached


def _is_plain_loop(variable: Var) -> bool:
    """Whether it is recursive, calls only known functions, and gives no closure."""
    function = nodes.known_function(variable)
    if function is None or not variable.recursive or any(free.recursive for free in captures(variable)):
        return False
    own = nodes.walk(function.body, into_lambdas=False)
    if any(isinstance(part, Call) and not nodes.known_function(part.function) for part in own):
        return False
    return not any(map(_is_closure, nodes.tails(function.body)))


def _allows(primitive: Primitive) -> bool:
    name = primitive.name
    if any(isinstance(argument, Const) and isinstance(argument.value, bytes) for argument in primitive.arguments):
        return name in ("base.error", "equal")
    return "." not in name or (name.startswith(_NUMERIC_GROUPS) and "parse" not in name)


def _is_closure(expr: Expr) -> bool:
    return any(nodes.known_function(part) for part in (expr.arguments if isinstance(expr, Make) else [expr]))
