"""The interpreter's instructions. Operands and results are numbers of registers."""

from __future__ import annotations

from typing import Final, final

from spirula.ir.nodes import Node, Type
from spirula.run.interpreter.memory import BYTE
from spirula.spirv.layout import Layout

MOVE: Final = 0
INTEGER: Final = 1
FLOAT: Final = 2
# Copies `operands` to `numbers`, all at once, and goes to `offset`.
JUMP: Final = 3
# Goes on if `a` is true, and else to `offset`.
BRANCH: Final = 4
# Adds `offset` and the `indices` to the pointer `a`.
CHAIN: Final = 5
LOAD: Final = 6
STORE: Final = 7
EVALUATE: Final = 8
# Counts a trip of a loop, which tells what invocations meet at a subgroup operation.
COUNT: Final = 9
CALL: Final = 10
RETURN: Final = 11
# Makes the objects `numbers` undefined again.
ENTER: Final = 12
SWITCH: Final = 13
# Stores the whole of object `offset`.
ASSIGN: Final = 14
LENGTH: Final = 15
ATOMIC: Final = 16
COPY_BYTES: Final = 17
DIFFERENCE: Final = 18
# An effect that changes nothing here, such as a memory barrier: only its place in the trace counts.
NOTE: Final = 19
# Changes the last digits of a float, to find which results depend on rounding.
NOISE: Final = 20
OPAQUE: Final = 21
BARRIER: Final = 22
SUBGROUP: Final = 23
STOP: Final = 24


@final
class Index:
    """An index of an access chain that is not known until it runs. `limit` is 0 for a run-time array."""

    def __init__(self, register: int, width: int, stride: int, limit: int) -> None:
        self.register = register
        self.width = width
        self.stride = stride
        self.limit = limit


# The `limit` of an index that steps from one pointee to another, in either direction.
NO_LIMIT: Final = -1
_NO_NUMBERS: Final[list[int]] = []
_NO_TYPES: Final[list[Type]] = []
_NO_INDICES: Final[list[Index]] = []
_NO_LAYOUTS: Final[list[Layout]] = []


@final
class Step:
    def __init__(self, kind: int, node: Node, type: Type) -> None:
        self.kind = kind
        self.node = node
        self.opcode = node.op
        self.type = type
        self.result = 0
        self.a = 0
        self.b = 0
        self.offset = 0
        self.operands = _NO_NUMBERS
        self.types = _NO_TYPES
        self.numbers = _NO_NUMBERS
        self.indices = _NO_INDICES
        # What a memory access moves, and whether its pointer is a buffer address.
        self.layout = BYTE
        self.is_physical = False
        # Of an opaque step: what each operand points at, if it is a pointer.
        self.layouts = _NO_LAYOUTS
        self.cases: dict[int, int] | None = None
        # The first step and the counter of each loop around this step, outermost first.
        self.loops = _NO_NUMBERS
        self.has_run = False
        # About how many of the simplest steps take as long.
        self.cost = 1
