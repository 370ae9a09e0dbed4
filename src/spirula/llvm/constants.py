"""Constants other than the address of a global."""

from __future__ import annotations

from typing import ClassVar, final

from spirula.llvm import floats
from spirula.llvm.types import I8, ArrayType, ByteType, FloatType, IntegerType, Type
from spirula.llvm.values import Block, Constant, GlobalReference, Instruction, Value


@final
class Integer(Constant):
    """`value` is signed, as LLVM prints it, except that `true` is 1. `bits` is unsigned."""

    __match_args__: ClassVar = ("type", "value")

    def __init__(self, type: IntegerType | ByteType, value: int) -> None:
        super().__init__(type)
        width = self.width = type.width
        if width == 1:
            value &= 1
        elif value.bit_length() >= width:
            half = 1 << width - 1
            value = (value + half & 2 * half - 1) - half
        self.value = value

    @property
    def bits(self) -> int:
        return self.value if self.value >= 0 else self.value + (1 << self.width)


@final
class Float(Constant):
    """`bits` is exact, and `value` the nearest Python float."""

    __match_args__: ClassVar = ("type", "value")

    def __init__(self, type: FloatType, value: float = 0.0, bits: int | None = None) -> None:
        super().__init__(type)
        self.bits: int = floats.bits_of(type.spelling, value) if bits is None else bits

    @property
    def value(self) -> float:
        return floats.value_of(self.type.spelling, self.bits)


class KeywordConstant(Constant):
    __match_args__: ClassVar = ("type",)
    keyword: ClassVar[str] = ""


@final
class Null(KeywordConstant):
    keyword: ClassVar[str] = "null"


@final
class ZeroInitializer(KeywordConstant):
    keyword: ClassVar[str] = "zeroinitializer"


@final
class Undef(KeywordConstant):
    keyword: ClassVar[str] = "undef"


@final
class Poison(KeywordConstant):
    keyword: ClassVar[str] = "poison"


@final
class NoToken(KeywordConstant):
    keyword: ClassVar[str] = "none"


@final
class Aggregate(Constant):
    """A struct, array or vector, as its type says."""

    __match_args__: ClassVar = ("type", "elements")

    def __init__(self, type: Type, elements: list[Value]) -> None:
        super().__init__(type)
        self.elements = elements


@final
class Bytes(Constant):
    """An array written as `c"..."`."""

    __match_args__: ClassVar = ("data",)

    def __init__(self, data: bytes, type: Type | None = None) -> None:
        super().__init__(ArrayType(I8, len(data)) if type is None else type)
        self.data = data


@final
class Splat(Constant):
    __match_args__: ClassVar = ("type", "element")

    def __init__(self, type: Type, element: Value) -> None:
        super().__init__(type)
        self.element = element


@final
class BlockAddress(Constant):
    __match_args__: ClassVar = ("function", "block")

    def __init__(self, function: GlobalReference, block: Block) -> None:
        super().__init__(function.type)
        self.function = function
        self.block = block


@final
class WrappedGlobal(Constant):
    """`wrapper` is `dso_local_equivalent` or `no_cfi`."""

    __match_args__: ClassVar = ("wrapper", "value")

    def __init__(self, wrapper: str, value: Value) -> None:
        super().__init__(value.type)
        self.wrapper = wrapper
        self.value = value


@final
class SignedPointer(Constant):
    """`ptrauth`: the pointer, the key, then any discriminators."""

    __match_args__: ClassVar = ("arguments",)

    def __init__(self, arguments: list[Value]) -> None:
        super().__init__(arguments[0].type)
        self.arguments = arguments


@final
class ConstantExpression(Constant):
    """An operation on constants. It has the class of the instruction that does the same, and stands in no block."""

    __match_args__: ClassVar = ("operation",)

    def __init__(self, operation: Instruction) -> None:
        super().__init__(operation.type)
        self.operation = operation
