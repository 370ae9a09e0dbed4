"""What is known of objects and of the instructions that still need typed pointers. It lives in `module.attributes`."""

from __future__ import annotations

from functools import total_ordering
from typing import ClassVar, NamedTuple, TypeVar

from spirula.ir import generated_opcodes as op
from spirula.ir.describe import simple_type_text
from spirula.ir.grammar import enumerant_name, name_of
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type
from spirula.qptr.operations import HANDLE_STRIDE, UNBOUNDED, UNKNOWN_LENGTH, pointer_type

READ, WRITE, ATOMIC, TYPED = "read", "write", "atomic", "typed"


def _type_text(type: Type) -> str:
    return simple_type_text(type) or type.name or name_of(type.op).removeprefix("Type").lower()


class Step(NamedTuple):
    """A run-time index times `stride`."""

    stride: int
    bound: int

    def __str__(self) -> str:
        if self.stride == HANDLE_STRIDE:
            return "handle"
        return f"{self.stride}*" + {UNBOUNDED: "n", UNKNOWN_LENGTH: "(0..)"}.get(self.bound, f"(0..{self.bound})")


class Access(NamedTuple):
    """Something done at `offset` plus the `steps` in an object.

    `kind` is READ, WRITE, ATOMIC, or TYPED for an instruction that needs a pointer to exactly this type.
    """

    kind: str
    type: Type
    offset: int
    steps: tuple[Step, ...]
    alignment: int = 1
    matrix_stride: int = 0
    is_row_major: bool = False

    def __str__(self) -> str:
        return f"{self.kind} {_type_text(self.type)} at {' + '.join(map(str, (self.offset, *self.steps)))}"


class _Value:
    """Equal if its kind and its fields are. Loading `dataclasses` would take a tenth of a small build's time."""

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join([f'{name}={value!r}' for name, value in vars(self).items()])})"


class UntypedData(_Value):
    """Bytes: `size` of them, or as many times that as the specialization constant `count` says."""

    def __init__(self, size: int, count: Node | None = None, contents: bytes | None = None) -> None:
        self.size, self.count = size, count
        # What they hold at first, if that is no typed initializer.
        self.contents = contents

    def __str__(self) -> str:
        size = "a specialized number of" if self.count or self.size >= UNKNOWN_LENGTH else self.size
        return f"{size} bytes"


class Handles(_Value):
    """A buffer or an opaque resource; or an array of `count` of them, where 0 is a length that is not known."""

    def __init__(self, is_buffer: bool, count: int | None = None) -> None:
        self.is_buffer, self.count = is_buffer, count

    def __str__(self) -> str:
        return ("buffer" if self.is_buffer else "handle") + ("" if self.count is None else f"[{self.count or ''}]")


class TypedInterface(_Value):
    """An input, an output or the like, whose type another stage relies on."""

    def __init__(self, type: Type) -> None:
        self.type = type

    def __str__(self) -> str:
        return f"interface {_type_text(self.type)}"


Shape = UntypedData | Handles | TypedInterface


@total_ordering
class QPtrAttr(_Value):
    """The base of the attributes, each of which is also a member: `QPtrAttr.Usage`.

    They are equal if their fields are, and sort by kind and then by text.
    """

    ToSpvPtrInput: ClassVar[type[ToSpvPtrInput]]
    FromSpvPtrOutput: ClassVar[type[FromSpvPtrOutput]]
    Usage: ClassVar[type[Usage]]
    Declared: ClassVar[type[Declared]]

    def _rank(self) -> tuple[int, int, str, int]:
        return QPtrAttr.__subclasses__().index(type(self)), getattr(self, "input_idx", 0), str(self), hash(self)

    def __lt__(self, other: QPtrAttr) -> bool:
        return self._rank() < other._rank() if isinstance(other, QPtrAttr) else NotImplemented


class ToSpvPtrInput(QPtrAttr):
    """The operand `input_idx` of this instruction must point at exactly a `pointee`."""

    def __init__(self, input_idx: int, pointee: Type) -> None:
        self.input_idx, self.pointee = input_idx, pointee

    def __str__(self) -> str:
        return f"ToSpvPtrInput({self.input_idx}, {_type_text(self.pointee)})"


class FromSpvPtrOutput(QPtrAttr):
    """This instruction or parameter gives a typed pointer. `addr_space` is its storage class."""

    def __init__(self, addr_space: int, pointee: Type) -> None:
        self.addr_space, self.pointee = addr_space, pointee

    def __str__(self) -> str:
        return f"FromSpvPtrOutput({enumerant_name('StorageClass', self.addr_space)}, {_type_text(self.pointee)})"


class Usage(QPtrAttr):
    """Every distinct access to this object."""

    def __init__(self, usage: tuple[Access, ...]) -> None:
        self.usage = usage

    def __str__(self) -> str:
        return f"Usage({'; '.join(map(str, self.usage)) or 'unused'})"


class Declared(QPtrAttr):
    """An object's storage class and shape. `pointer` is its type in the source, which is kept if it fits the usage."""

    def __init__(self, addr_space: int, shape: Shape, pointer: Type | None = None) -> None:
        self.addr_space, self.shape, self.pointer = addr_space, shape, pointer

    def __str__(self) -> str:
        return f"Declared({enumerant_name('StorageClass', self.addr_space)}, {self.shape})"


for _kind in QPtrAttr.__subclasses__():
    setattr(QPtrAttr, _kind.__name__, _kind)

Attribute = TypeVar("Attribute", bound=QPtrAttr)


def attributes_of(module: Module, node: Node, kind: type[Attribute]) -> list[Attribute]:
    return [attribute for attribute in module.attributes.get(node, ()) if isinstance(attribute, kind)]


def attach(module: Module, node: Node, attribute: QPtrAttr) -> None:
    module.attributes[node] = (*module.attributes.get(node, ()), attribute)


def global_variable(module: Module, storage: int, shape: Shape) -> Node:
    """A new object, which gets a type when the module is lifted."""
    variable = Node(op.QPtrGlobalVariable, pointer_type(module), [])
    attach(module, variable, Declared(storage, shape))
    module.globals.append(variable)
    return variable
