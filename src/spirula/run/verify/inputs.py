"""Seeded inputs. Memory gets its contents when it is first read, to suit the type that reads it."""

from __future__ import annotations

from typing import Final, final

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import Value
from spirula.ir.evaluate_scalars import is_number
from spirula.ir.floats import bits_of
from spirula.ir.nodes import Type
from spirula.run.interpreter.memory import UNBOUNDED, Cells
from spirula.spirv.layout import Layout

# Styles of integer. The first few get past guards, keep loops short and keep indices in bounds.
POSITIVE: Final = 0
SMALL: Final = 1
ONES: Final = 2
EQUAL: Final = 3
POWERS: Final = 4
FROM_CODE: Final = 5
HUNDREDS: Final = 6
ANY_BITS: Final = 7
EDGES: Final = 8
ZEROS: Final = 9
MIXED: Final = 10

# Styles of float.
ORDINARY: Final = 0
EIGHTHS: Final = 1
UNIT: Final = 2
WIDE: Final = 3
SPECIAL: Final = 4

_SPECIAL_FLOATS: Final = [float(text) for text in "0 -0 1 -1 0.5 inf -inf nan 1e-30 3e38 65504 1e-40".split()]
_STATE_MASK: Final = (1 << 31) - 1


@final
class Literals:
    """The numbers that a module's code mentions."""

    def __init__(self, integers: list[int], floats: list[float]) -> None:
        self.integers = integers or [0]
        self.floats = floats or [0.0]


@final
class Draws:
    """A stream of values. Its generator is small enough to start anew for each made-up result."""

    def __init__(self, seed: int, integer_style: int, float_style: int, literals: Literals) -> None:
        self.state = seed % (_STATE_MASK - 1) + 1
        self.integer_style = integer_style
        self.float_style = float_style
        self.literals = literals
        self.common = 1 << self.below(9) if self.below(4) else self.below(12) + 1

    def derived(self, key: int) -> Draws:
        """A stream of the same styles, which is the same for the same key."""
        return Draws(hash((self.state, key)), self.integer_style, self.float_style, self.literals)

    def below(self, limit: int) -> int:
        """Up to 2^24."""
        self.state = self.state * 48271 % _STATE_MASK
        mixed = (self.state ^ self.state >> 15) * 0x2C1B3C6D
        return (mixed >> 20 & 0xFFFFFF) % limit

    def any_bits(self, width: int) -> int:
        bits = 0
        for _ in range(0, width, 16):
            bits = bits << 16 | self.below(1 << 16)
        return bits

    def value(self, type: Type) -> Value:
        if not type.count:
            return self.scalar(type)
        return tuple([self.value(type.member(index)) for index in range(type.count)])

    def scalar(self, type: Type) -> int:
        if not type.width:
            # An address, far from the others, or a handle.
            return (self.below(1 << 20) + 1) << 24
        if type.op == op.TypeBool:
            return self.below(2)
        if type.op == op.TypeInt:
            return self._integer(type.width) & type.mask
        return bits_of(self._float(), type.width) if is_number(type) else self.any_bits(type.width) & type.mask

    def _integer(self, width: int) -> int:
        style = self.below(MIXED) if self.integer_style == MIXED else self.integer_style
        if style == POSITIVE:
            return self.below(8) + 1
        if style == SMALL:
            return self.below(6)
        if style == ONES:
            return 1 if self.below(4) else self.below(3)
        if style == EQUAL:
            return self.common if self.below(8) else self.below(2)
        if style == POWERS:
            return 1 << self.below(9)
        if style == FROM_CODE:
            integers = self.literals.integers
            return integers[self.below(len(integers))] + (0 if self.below(3) else self.below(3) - 1)
        if style == HUNDREDS:
            return self.below(256) if self.below(4) else -self.below(100)
        if style == ZEROS:
            return 0 if self.below(4) else self.below(8)
        if style == EDGES:
            return (self.below(2) << (width - 1)) + self.below(5) - 2
        return self.any_bits(width)

    def _float(self) -> float:
        style = self.float_style
        if style == SPECIAL:
            choice = self.below(3)
            if choice == 0:
                return _SPECIAL_FLOATS[self.below(len(_SPECIAL_FLOATS))]
            if choice == 1:
                return self.literals.floats[self.below(len(self.literals.floats))]
        if style == EIGHTHS:
            return (self.below(65) - 32) / 8.0 if self.below(2) else float(self.below(5) - 1)
        unit = self.below(1 << 24) / 16777213.0
        if style == UNIT:
            return unit
        return (unit - 0.5) * (float(1 << self.below(16)) if style == WIDE else 8.0)


@final
class Generated(Cells):
    """The first contents of one input. Both modules read the same object, so they see the same bytes."""

    def __init__(self, name: str, draws: Draws) -> None:
        super().__init__(name, UNBOUNDED)
        self.draws = draws
        self.drawn: dict[int, Layout] = {}
        self.array_length = draws.below(12) + 1

    def initial(self, offset: int, scalar: Layout) -> int:
        bits = self.draws.scalar(scalar.type)
        self.store(offset, scalar, bits)
        self.drawn[offset] = scalar
        return bits
