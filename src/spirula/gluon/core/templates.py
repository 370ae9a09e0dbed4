"""The primitives that become Python expressions in place, rather than calls.

`a`, `b` and `c` are the operands and `t` is a temporary. `f` is the primitive's own function, for rare cases.
Any other name is one of `LINKED` or of `runtime.support`'s.
"""

import ast
from functools import cache
from typing import Any

from spirula.gluon.core.nodes import Const, Expr

# CPython compares one-digit integers in a specialized instruction, so those bounds are tried first.
_SMALL, _MAX, _MIN = (1 << 30) - 1, (1 << 63) - 1, -(1 << 63)
_UPWARD = f"t if (t := {{}}) < {_SMALL} or t <= {_MAX} else overflow()"
_DOWNWARD = f"t if (t := {{}}) > {-_SMALL} or t >= {_MIN} else overflow()"
_CHECKED = f"t if (t := {{}}) < {_SMALL} and t > {-_SMALL} or {_MIN} <= t <= {_MAX} else overflow()"
_WRAPPED = f"t if {_MIN} <= (t := {{}}) <= {_MAX} else (t + {-_MIN} & {(1 << 64) - 1}) - {-_MIN}"
_BYTE = "t if 0 <= (t := {}) < 256 else overflow()"

LINKED = {"sqrt": "floats.unchecked_sqrt"}
TEMPLATES = {
    **{f"Int{sign}": _CHECKED.format(f"a {sign} b") for sign in "+-*"},
    **{f"Byte{sign}": _BYTE.format(f"a {sign} b") for sign in "+-*"},
    **{f"Float{sign}": f"a {sign} b" for sign in "+-*"},
    **{
        f"ints.wrapping_{name}": _WRAPPED.format(f"a {sign} b")
        for name, sign in zip(("add", "sub", "mul"), "+-*", strict=True)
    },
    "Int/": "a // b if a >= 0 and b > 0 else divide(a, b)",
    "Byte/": "a // b if b else overflow()",
    "Float/": "a / b if b else divide_floats(a, b)",
    "less": "a < b",
    "less_equal": "a <= b",
    "equal": "a == b",
    "not": "not a",
    "compare": "('LT',) if a < b else ('EQ',) if a == b else ('GT',)",
    "length": "len(a)",
    "concat": "concat(a, b)",
    "ints.rem": "a % b if a >= 0 and b > 0 else f(a, b)",
    "ints.rem_euclid": "a % b if b > 0 else f(a, b)",
    "ints.bitand": "a & b",
    "ints.bitor": "a | b",
    "ints.bitxor": "a ^ b",
    "ints.shl": _WRAPPED.format("a << (b & 63)"),
    "ints.arithmetic_shr": "a >> (b & 63)",
    "ints.logical_shr": "a >> (b & 63) if a >= 0 else f(a, b)",
    "floats.from_int": "a + 0.0",
    "floats.sqrt": "sqrt(a) if a >= 0.0 else f(a)",
    "arrays.index": "a[b] if b >= 0 and b < len(a) else f(a, b)",
    "strings.char_at": "t if b >= 0 and b < len(a) and (t := a[b]) < 128 else f(a, b)",
    "chars.len_utf8": "1 if a < 128 else f(a)",
    "cells.load": "a[0]",
    "cells.ref": "[a]",
}


def choose(name: str, arguments: list[Expr]) -> str | None:
    """The template for a primitive, simpler where an operand is a known integer."""
    known = [argument.value if isinstance(argument, Const) else None for argument in arguments]
    left, right = [*known, None, None][:2]
    if name == "Int+" and isinstance(constant := left if right is None else right, int):
        return (_UPWARD if constant >= 0 else _DOWNWARD).format("a + b")
    if name == "Int-" and isinstance(right, int):
        return (_DOWNWARD if right >= 0 else _UPWARD).format("a - b")
    if name == "Float/" and right:
        return "a / b"
    if isinstance(right, int) and right > 0:
        simpler = {"Int/": "a // b if a >= 0 else -(-a // b)", "ints.rem": "a % b if a >= 0 else -(-a % b)"}
        return simpler.get(name) or TEMPLATES.get(name)
    return TEMPLATES.get(name)


@cache
def parse(template: str) -> tuple[ast.expr, list[str]]:
    """The template's tree, and every name in it."""
    root = ast.parse(template, mode="eval").body
    return root, [node.id for node in ast.walk(root) if isinstance(node, ast.Name)]


def fill(node: Any, operands: dict[str, ast.expr], line: int) -> Any:
    if isinstance(node, list):
        return [fill(item, operands, line) for item in node]
    if isinstance(node, ast.Name) and node.id in operands:
        return operands[node.id]
    if not isinstance(node, ast.expr):
        return node
    return type(node)(
        *[fill(getattr(node, field), operands, line) for field in node._fields], lineno=line, col_offset=0
    )
