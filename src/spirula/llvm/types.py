"""LLVM's types. They are equal when LLVM spells them alike, and all but a named struct's body are immutable."""

from __future__ import annotations

from typing import ClassVar, Final, final

from spirula.errors import Error
from spirula.llvm.spelling import quote, spell_name

# Of types, constants and metadata written inside one another. Readers and printers recurse on nothing else.
MAX_NESTING: Final = 200
FLOAT_WIDTHS: Final = {
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
    "x86_fp80": 80,
    "fp128": 128,
    "ppc_fp128": 128,
}


class Typed:
    """Whatever has an LLVM type."""

    def get_type(self, types: Types) -> Type:
        raise NotImplementedError


class Type(Typed):
    def __init__(self, spelling: str) -> None:
        self.spelling = spelling
        self._pointer: PointerType | None = None

    def get_type(self, types: Types) -> Type:
        return self

    def typed_pointer(self, address_space: int) -> PointerType:
        pointer = self._pointer
        if pointer is None or pointer.address_space != address_space:
            pointer = self._pointer = PointerType(address_space, self)
        return pointer

    def __str__(self) -> str:
        return self.spelling

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.spelling}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self.spelling == other.spelling

    def __hash__(self) -> int:
        return hash(self.spelling)


@final
class SpecialType(Type):
    """`void`, `label`, `metadata`, `token`, `x86_mmx` or `x86_amx`."""

    __match_args__: ClassVar = ("spelling",)


@final
class IntegerType(Type):
    __match_args__: ClassVar = ("width",)

    def __init__(self, width: int) -> None:
        super().__init__(f"i{width}")
        self.width = width


@final
class ByteType(Type):
    """LLVM 23's `bN`: bits that may be part of a pointer."""

    __match_args__: ClassVar = ("width",)

    def __init__(self, width: int) -> None:
        super().__init__(f"b{width}")
        self.width = width


@final
class FloatType(Type):
    __match_args__: ClassVar = ("spelling",)

    def __init__(self, spelling: str) -> None:
        super().__init__(spelling)
        self.width = FLOAT_WIDTHS[spelling]


@final
class PointerType(Type):
    """`pointee` is None for an opaque pointer."""

    __match_args__: ClassVar = ("address_space", "pointee")

    def __init__(self, address_space: int = 0, pointee: Type | None = None) -> None:
        space = f" addrspace({address_space})" if address_space else ""
        super().__init__("ptr" + space if pointee is None else f"{pointee.spelling}{space}*")
        self.address_space = address_space
        self.pointee = pointee


@final
class VectorType(Type):
    __match_args__: ClassVar = ("element", "count", "scalable")

    def __init__(self, element: Type, count: int, scalable: bool = False) -> None:
        super().__init__(f"<{'vscale x ' if scalable else ''}{count} x {element.spelling}>")
        self.element = element
        self.count = count
        self.scalable = scalable


@final
class ArrayType(Type):
    __match_args__: ClassVar = ("element", "count")

    def __init__(self, element: Type, count: int) -> None:
        super().__init__(f"[{count} x {element.spelling}]")
        self.element = element
        self.count = count


def spell_members(members: list[Type], packed: bool) -> str:
    body = "{ " + ", ".join([member.spelling for member in members]) + " }" if members else "{}"
    return f"<{body}>" if packed else body


@final
class StructType(Type):
    """A literal struct, or one with a `name`. An opaque one has no members."""

    __match_args__: ClassVar = ("members", "packed", "name")

    def __init__(
        self, members: list[Type], packed: bool = False, name: str | int | None = None, opaque: bool = False
    ) -> None:
        super().__init__(spell_members(members, packed) if name is None else "%" + spell_name(name))
        self.members = members
        self.packed = packed
        self.name = name
        self.opaque = opaque


@final
class FunctionType(Type):
    __match_args__: ClassVar = ("returns", "parameters", "variadic")

    def __init__(self, returns: Type, parameters: list[Type], variadic: bool = False) -> None:
        parts = [parameter.spelling for parameter in parameters]
        if variadic:
            parts.append("...")
        super().__init__(f"{returns.spelling} ({', '.join(parts)})")
        self.returns = returns
        self.parameters = parameters
        self.variadic = variadic


@final
class TargetType(Type):
    __match_args__: ClassVar = ("name", "parameters")

    def __init__(self, name: str, parameters: list[Type | int]) -> None:
        super().__init__(f"target({', '.join([quote(name)] + [str(parameter) for parameter in parameters])})")
        self.name = name
        self.parameters = parameters


VOID: Final = SpecialType("void")
LABEL: Final = SpecialType("label")
METADATA: Final = SpecialType("metadata")
TOKEN: Final = SpecialType("token")
I1: Final = IntegerType(1)
I8: Final = IntegerType(8)
I16: Final = IntegerType(16)
I32: Final = IntegerType(32)
I64: Final = IntegerType(64)
FLOAT: Final = FloatType("float")
DOUBLE: Final = FloatType("double")
POINTER: Final = PointerType()


@final
class Types:
    """A module's named structs, and whether its pointers are opaque."""

    def __init__(self, opaque_pointers: bool = True) -> None:
        self.opaque_pointers = opaque_pointers
        self.named: dict[str | int, StructType] = {}

    def pointer_to(self, pointee: Type, address_space: int = 0) -> PointerType:
        if not self.opaque_pointers:
            return pointee.typed_pointer(address_space)
        return PointerType(address_space) if address_space else POINTER

    def define(self, name: str, members: list[Type], packed: bool = False) -> StructType:
        struct = self.named[name] = StructType(members, packed, name)
        return struct


def scalar_of(type: Type) -> Type:
    return type.element if isinstance(type, VectorType) else type


def shaped_like(shape: Type, scalar: Type) -> Type:
    """`scalar`, or a vector of it if `shape` is a vector."""
    return VectorType(scalar, shape.count, shape.scalable) if isinstance(shape, VectorType) else scalar


def member_type(type: Type, index: int) -> Type:
    """The type of part `index`, which only a struct checks."""
    if isinstance(type, StructType):
        if not 0 <= index < len(type.members):
            raise Error(f"{type} has no member {index}")
        return type.members[index]
    if isinstance(type, (ArrayType, VectorType)):
        return type.element
    raise Error(f"{type} has no parts to index")
