"""How an integer varies across the lanes of a gang, which decides what becomes a scalar or a whole-vector access."""

from __future__ import annotations

from typing import NamedTuple

ANY_ZEROS = 64


class Shape(NamedTuple):
    """Within each run of `block` lanes, every lane is `stride` more than the one before, in wrapping arithmetic.

    The first lane of each run has at least `zeros` trailing zero bits, which never include the sign. A value that is
    the same in all lanes has the gang's width as its block and no stride. One that is not known has a block of 1.
    """

    block: int
    stride: int = 0
    zeros: int = 0

    def narrowed(self, block: int) -> Shape:
        if block >= self.block:
            return self
        zeros = min(self.zeros, trailing_zeros(self.stride * block))
        return Shape(block, self.stride if block > 1 else 0, zeros)

    def without_stride(self) -> Shape:
        return self.narrowed(1) if self.stride else self

    def without_carries(self) -> Shape:
        """The longest runs in which adding the strides changes only bits that are zero in the first lane."""
        if self.stride < 0 or self.stride & (self.stride - 1):
            return self.narrowed(1)
        return self.narrowed(max((1 << self.zeros) // self.stride, 1)) if self.stride else self


VARYING = Shape(1)


def trailing_zeros(number: int) -> int:
    return min((number & -number).bit_length() - 1, ANY_ZEROS) if number else ANY_ZEROS


def common(a: Shape, b: Shape) -> tuple[Shape, Shape]:
    return a.narrowed(b.block), b.narrowed(a.block)


def joined(a: Shape, b: Shape) -> Shape:
    """The shape of a value that is one of the two, the same one in all lanes."""
    a, b = common(a, b) if a.stride == b.stride else (a.narrowed(1), b.narrowed(1))
    return Shape(a.block, a.stride, min(a.zeros, b.zeros))


def of_function(shapes: list[Shape]) -> Shape:
    """The shape of any function of some values."""
    return Shape(min([1 if shape.stride else shape.block for shape in shapes]))


def of_binary(name: str, a: Shape, b: Shape, constant: int | None, width: int) -> Shape:
    """`name` is LLVM's. `constant` is the second operand, if that is known."""
    shape = _of_binary(name, a, b, constant, width)
    half = 1 << width - 1
    return Shape(shape.block, (shape.stride + half) % (2 * half) - half, min(shape.zeros, width - 1))


def _of_binary(name: str, a: Shape, b: Shape, constant: int | None, width: int) -> Shape:
    if name in ("add", "sub"):
        a, b = common(a, b)
        return Shape(a.block, a.stride + b.stride if name == "add" else a.stride - b.stride, min(a.zeros, b.zeros))
    if constant is not None and name in ("mul", "shl"):
        factor = constant if name == "mul" else 1 << constant
        return Shape(a.block, a.stride * factor, a.zeros + trailing_zeros(factor))
    if name == "mul":
        a, b = common(a.without_stride(), b.without_stride())
        return Shape(a.block, 0, a.zeros + b.zeros)
    if name in ("or", "xor"):
        a, b = common(a.without_carries(), b.without_carries())
        a, b = (a, b.without_stride()) if a.stride else (b, a)
        zeros = min(a.zeros, b.zeros)
        return Shape(min(a.block, b.block), a.stride, zeros).without_carries() if b.block > 1 else VARYING
    if constant and name == "and":
        return _masked(a.without_carries(), constant)
    if constant and name in ("lshr", "ashr", "udiv", "urem"):
        return _divided(name, a.without_carries(), 1 << constant if name.endswith("shr") else constant)
    return of_function([a, b])


def _masked(a: Shape, mask: int) -> Shape:
    while a.stride and (changing := a.stride * (a.block - 1)) & mask not in (0, changing):
        a = a.narrowed(a.block // 2)
    return Shape(a.block, a.stride if a.stride & mask else 0, max(a.zeros, trailing_zeros(mask)))


def _divided(name: str, a: Shape, divisor: int) -> Shape:
    shift = trailing_zeros(divisor)
    is_shift = divisor == 1 << shift
    if is_shift and name == "urem":
        return _masked(a, divisor - 1)
    if is_shift and (a.stride >> shift or not a.stride):
        return Shape(a.block, a.stride >> shift, max(a.zeros - shift, 0))
    if a.stride:
        a = a.narrowed(max((1 << shift) // a.stride, 1))
    return Shape(a.block, a.stride, min(a.zeros, shift)) if name == "urem" else Shape(a.block)


def of_less_than(a: Shape, b: Shape) -> Shape:
    """A run of lanes lies wholly on one side of a bound that is aligned to it."""
    if b.stride or not a.stride:
        return of_function([a, b])
    return Shape(Shape(min(a.block, b.block), a.stride, min(a.zeros, b.zeros)).without_carries().block)


class Pattern(NamedTuple):
    """Each lane is one unknown number, which has `zeros` trailing zero bits, plus its own entry of `steps`."""

    steps: tuple[int, ...]
    zeros: int


def pattern_of_binary(name: str, a: Pattern, b: Pattern, constant: int | None, width: int) -> Pattern | None:
    """Where a shape has only runs, this knows that lanes far apart are equal, as in `lane % 4`."""
    steps, zeros, mask = list(zip(a.steps, b.steps, strict=True)), min(a.zeros, b.zeros), (1 << width) - 1
    if name in ("add", "sub"):
        return Pattern(tuple(x + (y if name == "add" else -y) & mask for x, y in steps), zeros)
    if constant is not None and name in ("mul", "shl"):
        factor = constant if name == "mul" else 1 << constant
        return Pattern(tuple(x * factor & mask for x in a.steps), min(a.zeros + trailing_zeros(factor), width))
    if name in ("or", "xor") and not max(a.steps + b.steps) >> zeros:
        return Pattern(tuple(x | y if name == "or" else x ^ y for x, y in steps), zeros)
    if not constant or max(a.steps) >> a.zeros or (name in ("udiv", "urem") and constant & constant - 1):
        return None
    if name in ("and", "urem"):
        kept = constant - (name == "urem")
        return Pattern(tuple(x & kept for x in a.steps), a.zeros if kept >> a.zeros else width)
    if name in ("lshr", "udiv"):
        shift = constant if name == "lshr" else trailing_zeros(constant)
        return Pattern(tuple(x >> shift for x in a.steps), max(a.zeros - shift, 0))
    return None
