"""A class for each instruction that is not a terminator. The fields are those of the constructor, in its order."""

from __future__ import annotations

from typing import ClassVar, Final, final

from spirula.errors import Error
from spirula.llvm.constants import Aggregate, Integer, Splat, ZeroInitializer
from spirula.llvm.metadata import Attribute
from spirula.llvm.types import (
    I1,
    POINTER,
    TOKEN,
    VOID,
    FunctionType,
    PointerType,
    StructType,
    Type,
    VectorType,
    member_type,
    scalar_of,
    shaped_like,
)
from spirula.llvm.values import Block, Global, GlobalReference, Instruction, Value


class BinaryOperation(Instruction):
    __match_args__: ClassVar = ("left", "right", "flags")

    def __init__(self, left: Value, right: Value, flags: tuple[str, ...] = ()) -> None:
        super().__init__(left.type)
        self.left = left
        self.right = right
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [self.left, self.right]


@final
class Add(BinaryOperation):
    opcode: ClassVar[str] = "add"


@final
class Sub(BinaryOperation):
    opcode: ClassVar[str] = "sub"


@final
class Mul(BinaryOperation):
    opcode: ClassVar[str] = "mul"


@final
class UDiv(BinaryOperation):
    opcode: ClassVar[str] = "udiv"


@final
class SDiv(BinaryOperation):
    opcode: ClassVar[str] = "sdiv"


@final
class URem(BinaryOperation):
    opcode: ClassVar[str] = "urem"


@final
class SRem(BinaryOperation):
    opcode: ClassVar[str] = "srem"


@final
class And(BinaryOperation):
    opcode: ClassVar[str] = "and"


@final
class Or(BinaryOperation):
    opcode: ClassVar[str] = "or"


@final
class Xor(BinaryOperation):
    opcode: ClassVar[str] = "xor"


@final
class Shl(BinaryOperation):
    opcode: ClassVar[str] = "shl"


@final
class LShr(BinaryOperation):
    opcode: ClassVar[str] = "lshr"


@final
class AShr(BinaryOperation):
    opcode: ClassVar[str] = "ashr"


@final
class FAdd(BinaryOperation):
    opcode: ClassVar[str] = "fadd"


@final
class FSub(BinaryOperation):
    opcode: ClassVar[str] = "fsub"


@final
class FMul(BinaryOperation):
    opcode: ClassVar[str] = "fmul"


@final
class FDiv(BinaryOperation):
    opcode: ClassVar[str] = "fdiv"


@final
class FRem(BinaryOperation):
    opcode: ClassVar[str] = "frem"


class UnaryOperation(Instruction):
    __match_args__: ClassVar = ("value", "flags")

    def __init__(self, value: Value, flags: tuple[str, ...] = ()) -> None:
        super().__init__(value.type)
        self.value = value
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [self.value]


@final
class FNeg(UnaryOperation):
    opcode: ClassVar[str] = "fneg"


@final
class Freeze(UnaryOperation):
    opcode: ClassVar[str] = "freeze"


class Cast(Instruction):
    __match_args__: ClassVar = ("value", "type", "flags")

    def __init__(self, value: Value, type: Type, flags: tuple[str, ...] = ()) -> None:
        super().__init__(type)
        self.value = value
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [self.value]


@final
class Trunc(Cast):
    opcode: ClassVar[str] = "trunc"


@final
class ZExt(Cast):
    opcode: ClassVar[str] = "zext"


@final
class SExt(Cast):
    opcode: ClassVar[str] = "sext"


@final
class FPTrunc(Cast):
    opcode: ClassVar[str] = "fptrunc"


@final
class FPExt(Cast):
    opcode: ClassVar[str] = "fpext"


@final
class FPToUI(Cast):
    opcode: ClassVar[str] = "fptoui"


@final
class FPToSI(Cast):
    opcode: ClassVar[str] = "fptosi"


@final
class UIToFP(Cast):
    opcode: ClassVar[str] = "uitofp"


@final
class SIToFP(Cast):
    opcode: ClassVar[str] = "sitofp"


@final
class PtrToInt(Cast):
    opcode: ClassVar[str] = "ptrtoint"


@final
class PtrToAddr(Cast):
    opcode: ClassVar[str] = "ptrtoaddr"


@final
class IntToPtr(Cast):
    opcode: ClassVar[str] = "inttoptr"


@final
class BitCast(Cast):
    opcode: ClassVar[str] = "bitcast"


@final
class AddrSpaceCast(Cast):
    opcode: ClassVar[str] = "addrspacecast"


class Comparison(Instruction):
    __match_args__: ClassVar = ("predicate", "left", "right", "flags")

    def __init__(self, predicate: str, left: Value, right: Value, flags: tuple[str, ...] = ()) -> None:
        super().__init__(shaped_like(left.type, I1))
        self.predicate = predicate
        self.left = left
        self.right = right
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [self.left, self.right]


@final
class ICmp(Comparison):
    opcode: ClassVar[str] = "icmp"


@final
class FCmp(Comparison):
    opcode: ClassVar[str] = "fcmp"


@final
class Select(Instruction):
    opcode: ClassVar[str] = "select"
    __match_args__: ClassVar = ("condition", "if_true", "if_false", "flags")

    def __init__(self, condition: Value, if_true: Value, if_false: Value, flags: tuple[str, ...] = ()) -> None:
        super().__init__(if_true.type)
        self.condition = condition
        self.if_true = if_true
        self.if_false = if_false
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [self.condition, self.if_true, self.if_false]


@final
class Phi(Instruction):
    opcode: ClassVar[str] = "phi"
    __match_args__: ClassVar = ("type", "incoming", "flags")

    def __init__(self, type: Type, incoming: list[tuple[Value, Block]], flags: tuple[str, ...] = ()) -> None:
        super().__init__(type)
        self.incoming = incoming
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [part for pair in self.incoming for part in pair]


def _vector_type(value: Value) -> VectorType:
    if not isinstance(value.type, VectorType):
        raise Error(f"expected a vector, not {value.type}")
    return value.type


@final
class ExtractElement(Instruction):
    opcode: ClassVar[str] = "extractelement"
    __match_args__: ClassVar = ("vector", "index")

    def __init__(self, vector: Value, index: Value) -> None:
        super().__init__(_vector_type(vector).element)
        self.vector = vector
        self.index = index

    @property
    def operands(self) -> list[Value]:
        return [self.vector, self.index]


@final
class InsertElement(Instruction):
    opcode: ClassVar[str] = "insertelement"
    __match_args__: ClassVar = ("vector", "element", "index")

    def __init__(self, vector: Value, element: Value, index: Value) -> None:
        super().__init__(_vector_type(vector))
        self.vector = vector
        self.element = element
        self.index = index

    @property
    def operands(self) -> list[Value]:
        return [self.vector, self.element, self.index]


@final
class ShuffleVector(Instruction):
    opcode: ClassVar[str] = "shufflevector"
    __match_args__: ClassVar = ("left", "right", "mask")

    def __init__(self, left: Value, right: Value, mask: Value) -> None:
        super().__init__(shaped_like(_vector_type(mask), _vector_type(left).element))
        self.left = left
        self.right = right
        self.mask = mask

    @property
    def operands(self) -> list[Value]:
        return [self.left, self.right, self.mask]


@final
class ExtractValue(Instruction):
    opcode: ClassVar[str] = "extractvalue"
    __match_args__: ClassVar = ("aggregate", "indices")

    def __init__(self, aggregate: Value, indices: list[int]) -> None:
        type = aggregate.type
        for index in indices:
            type = member_type(type, index)
        super().__init__(type)
        self.aggregate = aggregate
        self.indices = indices

    @property
    def operands(self) -> list[Value]:
        return [self.aggregate]


@final
class InsertValue(Instruction):
    opcode: ClassVar[str] = "insertvalue"
    __match_args__: ClassVar = ("aggregate", "element", "indices")

    def __init__(self, aggregate: Value, element: Value, indices: list[int]) -> None:
        super().__init__(aggregate.type)
        self.aggregate = aggregate
        self.element = element
        self.indices = indices

    @property
    def operands(self) -> list[Value]:
        return [self.aggregate, self.element]


@final
class Alloca(Instruction):
    opcode: ClassVar[str] = "alloca"
    __match_args__: ClassVar = ("allocated_type", "count", "alignment", "type", "flags")

    def __init__(
        self,
        allocated_type: Type,
        count: Value | None = None,
        alignment: int | None = None,
        type: Type = POINTER,
        flags: tuple[str, ...] = (),
    ) -> None:
        super().__init__(type)
        self.allocated_type = allocated_type
        self.count = count
        self.alignment = alignment
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [] if self.count is None else [self.count]


@final
class Load(Instruction):
    """`ordering` is empty unless the access is atomic, and `sync_scope` for the whole system."""

    opcode: ClassVar[str] = "load"
    __match_args__: ClassVar = ("type", "pointer", "alignment", "ordering", "sync_scope", "flags")

    def __init__(
        self,
        type: Type,
        pointer: Value,
        alignment: int | None = None,
        ordering: str = "",
        sync_scope: str = "",
        flags: tuple[str, ...] = (),
    ) -> None:
        super().__init__(type)
        self.pointer = pointer
        self.alignment = alignment
        self.ordering = ordering
        self.sync_scope = sync_scope
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [self.pointer]


@final
class Store(Instruction):
    opcode: ClassVar[str] = "store"
    __match_args__: ClassVar = ("value", "pointer", "alignment", "ordering", "sync_scope", "flags")

    def __init__(
        self,
        value: Value,
        pointer: Value,
        alignment: int | None = None,
        ordering: str = "",
        sync_scope: str = "",
        flags: tuple[str, ...] = (),
    ) -> None:
        super().__init__(VOID)
        self.value = value
        self.pointer = pointer
        self.alignment = alignment
        self.ordering = ordering
        self.sync_scope = sync_scope
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [self.value, self.pointer]


@final
class Fence(Instruction):
    opcode: ClassVar[str] = "fence"
    __match_args__: ClassVar = ("ordering", "sync_scope")

    def __init__(self, ordering: str, sync_scope: str = "") -> None:
        super().__init__(VOID)
        self.ordering = ordering
        self.sync_scope = sync_scope


@final
class CmpXchg(Instruction):
    opcode: ClassVar[str] = "cmpxchg"
    __match_args__: ClassVar = (
        "pointer",
        "expected",
        "replacement",
        "ordering",
        "failure_ordering",
        "alignment",
        "sync_scope",
        "flags",
    )

    def __init__(
        self,
        pointer: Value,
        expected: Value,
        replacement: Value,
        ordering: str,
        failure_ordering: str,
        alignment: int | None = None,
        sync_scope: str = "",
        flags: tuple[str, ...] = (),
    ) -> None:
        super().__init__(StructType([expected.type, I1]))
        self.pointer = pointer
        self.expected = expected
        self.replacement = replacement
        self.ordering = ordering
        self.failure_ordering = failure_ordering
        self.alignment = alignment
        self.sync_scope = sync_scope
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [self.pointer, self.expected, self.replacement]


@final
class AtomicRMW(Instruction):
    opcode: ClassVar[str] = "atomicrmw"
    __match_args__: ClassVar = ("operation", "pointer", "value", "ordering", "alignment", "sync_scope", "flags")

    def __init__(
        self,
        operation: str,
        pointer: Value,
        value: Value,
        ordering: str,
        alignment: int | None = None,
        sync_scope: str = "",
        flags: tuple[str, ...] = (),
    ) -> None:
        super().__init__(value.type)
        self.operation = operation
        self.pointer = pointer
        self.value = value
        self.ordering = ordering
        self.alignment = alignment
        self.sync_scope = sync_scope
        self.flags = flags

    @property
    def operands(self) -> list[Value]:
        return [self.pointer, self.value]


def constant_index(index: Value) -> int | None:
    """The value of a constant index, or of every lane of a vector of them."""
    if isinstance(index, Integer):
        return index.value
    if isinstance(index, Splat):
        return constant_index(index.element)
    if isinstance(index, Aggregate):
        lanes = {constant_index(lane) for lane in index.elements}
        return lanes.pop() if len(lanes) == 1 else None
    return 0 if isinstance(index, ZeroInitializer) else None


def indexed_type(type: Type, index: Value) -> Type:
    """The part of `type` that one index of a `getelementptr` picks."""
    if not isinstance(type, StructType):
        return member_type(type, 0)
    position = constant_index(index)
    if position is None:
        raise Error(f"the index into {type} must be a constant")
    return member_type(type, position)


def _address_type(source_type: Type, pointer: Value, indices: list[Value]) -> Type:
    shape = pointer.type
    result = scalar_of(shape)
    if not isinstance(result, PointerType):
        raise Error(f"expected a pointer, not {shape}")
    for position, index in enumerate(indices):
        if position:
            source_type = indexed_type(source_type, index)
        if isinstance(index.type, VectorType):
            shape = index.type
    return shaped_like(shape, result if result.pointee is None else source_type.typed_pointer(result.address_space))


@final
class GetElementPtr(Instruction):
    opcode: ClassVar[str] = "getelementptr"
    __match_args__: ClassVar = ("source_type", "pointer", "indices", "flags")

    def __init__(self, source_type: Type, pointer: Value, indices: list[Value], flags: tuple[str, ...] = ()) -> None:
        super().__init__(_address_type(source_type, pointer, indices))
        self.source_type = source_type
        self.pointer = pointer
        self.indices = indices
        self.flags = flags
        # Before LLVM 19, a constant expression could mark one index `inrange`; since, that is one of the flags.
        self.in_range_index: int | None = None

    @property
    def operands(self) -> list[Value]:
        return [self.pointer, *self.indices]


@final
class CallDetails:
    """What `call`, `invoke` and `callbr` say beside their callee and arguments."""

    def __init__(self, function_type: FunctionType) -> None:
        self.function_type = function_type
        self.calling_convention = "ccc"
        self.return_attributes: tuple[Attribute, ...] = ()
        # One for each argument; a shorter list leaves the rest without.
        self.argument_attributes: list[tuple[Attribute, ...]] = []
        self.attributes: tuple[Attribute, ...] = ()
        # Whether the arguments end in `...`, as those of a `musttail` call may.
        self.forwards_variadic = False


def called_global(callee: Value) -> Global | None:
    return callee.target if isinstance(callee, GlobalReference) else None


def details_for(callee: Value, details: CallDetails | None) -> CallDetails:
    if details is not None:
        return details
    target = called_global(callee)
    if target is None or not isinstance(target.value_type, FunctionType):
        raise Error("an indirect call needs CallDetails, for the type of the function")
    return CallDetails(target.value_type)


def passed_values(arguments: list[Value], bundles: list[tuple[str, list[Value]]]) -> list[Value]:
    return arguments + [value for _, values in bundles for value in values] if bundles else arguments


@final
class Call(Instruction):
    """`tail` is "", "tail", "musttail" or "notail". `bundles` are pairs of a tag and operands."""

    opcode: ClassVar[str] = "call"
    __match_args__: ClassVar = ("callee", "arguments", "details", "tail", "bundles")

    def __init__(
        self,
        callee: Value,
        arguments: list[Value],
        details: CallDetails | None = None,
        tail: str = "",
        bundles: list[tuple[str, list[Value]]] | None = None,
    ) -> None:
        known = details_for(callee, details)
        super().__init__(known.function_type.returns)
        self.callee = callee
        self.arguments = arguments
        self.details = known
        self.tail = tail
        self.bundles = [] if bundles is None else bundles

    @property
    def operands(self) -> list[Value]:
        return [*passed_values(self.arguments, self.bundles), self.callee]


@final
class VAArg(Instruction):
    opcode: ClassVar[str] = "va_arg"
    __match_args__: ClassVar = ("arguments", "type")

    def __init__(self, arguments: Value, type: Type) -> None:
        super().__init__(type)
        self.arguments = arguments

    @property
    def operands(self) -> list[Value]:
        return [self.arguments]


@final
class LandingPad(Instruction):
    """Each clause is "catch" or "filter", and its constant."""

    opcode: ClassVar[str] = "landingpad"
    __match_args__: ClassVar = ("type", "clauses", "cleanup")

    def __init__(self, type: Type, clauses: list[tuple[str, Value]], cleanup: bool = False) -> None:
        super().__init__(type)
        self.clauses = clauses
        self.cleanup = cleanup

    @property
    def operands(self) -> list[Value]:
        return [value for _, value in self.clauses]


class FuncletPad(Instruction):
    __match_args__: ClassVar = ("parent", "arguments")

    def __init__(self, parent: Value, arguments: list[Value]) -> None:
        super().__init__(TOKEN)
        self.parent = parent
        self.arguments = arguments

    @property
    def operands(self) -> list[Value]:
        return [*self.arguments, self.parent]


@final
class CatchPad(FuncletPad):
    opcode: ClassVar[str] = "catchpad"


@final
class CleanupPad(FuncletPad):
    opcode: ClassVar[str] = "cleanuppad"


BINARY_OPERATIONS: Final[dict[str, type[BinaryOperation]]] = {
    kind.opcode: kind for kind in BinaryOperation.__subclasses__()
}
CASTS: Final[dict[str, type[Cast]]] = {kind.opcode: kind for kind in Cast.__subclasses__()}
