"""Values, and the bases of instructions and globals. An operand is the very object that defines it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, final

from spirula.llvm.metadata import Attribute, DebugLocation, DebugRecord, MetadataNode, UnreadText, location_of
from spirula.llvm.types import LABEL, METADATA, POINTER, Type, Typed, Types


class Value(Typed):
    """`name` is a string, the number that the text gave, or None. Printing numbers the last two afresh."""

    def __init__(self, type: Type) -> None:
        self.type = type
        self.name: str | int | None = None

    def get_type(self, types: Types) -> Type:
        return self.type

    def __repr__(self) -> str:
        from spirula.llvm.printer import describe

        return describe(self)


@final
class Parameter(Value):
    __match_args__: ClassVar = ("type", "name")

    def __init__(self, type: Type, name: str | int | None = None, attributes: tuple[Attribute, ...] = ()) -> None:
        super().__init__(type)
        self.name = name
        self.attributes = attributes


@final
class MetadataOperand(Value):
    """Metadata as the argument of a call: a node, a string or a value."""

    __match_args__: ClassVar = ("content",)

    def __init__(self, content: Any) -> None:
        super().__init__(METADATA)
        self.content = content


@final
class InlineAssembly(Value):
    """`flags` are among `sideeffect`, `alignstack`, `inteldialect` and `unwind`."""

    __match_args__: ClassVar = ("assembly", "constraints", "flags")

    def __init__(self, assembly: str, constraints: str, flags: tuple[str, ...] = (), type: Type = POINTER) -> None:
        super().__init__(type)
        self.assembly = assembly
        self.constraints = constraints
        self.flags = flags


class Instruction(Value):
    """`type` is that of the result, worked out when the instruction is made."""

    opcode: ClassVar[str] = ""

    def __init__(self, type: Type) -> None:
        super().__init__(type)
        # Such as `nsw`, `inbounds`, `volatile` and the fast-math flags, in LLVM's order.
        self.flags: tuple[str, ...] = ()
        self._metadata: dict[str, MetadataNode] | None = None
        self.unread: UnreadText | None = None
        self.unread_at = 0
        # Those that stand before the instruction.
        self.debug_records: tuple[DebugRecord, ...] = ()

    @property
    def operands(self) -> list[Value]:
        """Every value that the instruction uses, blocks and callee included."""
        return []

    @property
    def metadata(self) -> dict[str, MetadataNode]:
        unread = self.unread
        if unread is not None:
            unread.fill(self)
        if self._metadata is None:
            self._metadata = {}
        return self._metadata

    @metadata.setter
    def metadata(self, metadata: dict[str, MetadataNode]) -> None:
        self._metadata = metadata
        self.unread = None

    @property
    def debug_location(self) -> DebugLocation | None:
        return location_of(self.metadata.get("dbg"))

    def replace_operands(self, replacements: Mapping[Value, Value]) -> None:
        """Use other values in place of some, in debug records too."""
        for field in getattr(self, "__match_args__", ()):
            setattr(self, field, _replaced(getattr(self, field), replacements))
        for record in self.debug_records:
            record.read_arguments = _replaced(record.read_arguments, replacements)


def _replaced(part: object, replacements: Mapping[Value, Value]) -> Any:
    if isinstance(part, list):
        return [_replaced(inner, replacements) for inner in part]
    if isinstance(part, tuple) and part:
        return tuple([_replaced(inner, replacements) for inner in part])
    if isinstance(part, MetadataOperand):
        part.content = _replaced(part.content, replacements)
    elif isinstance(part, MetadataNode) and part.unread is None and part.kind == "DIArgList":
        part.elements = tuple(
            [replacements.get(inner, inner) if isinstance(inner, Value) else inner for inner in part.elements]
        )
    return replacements.get(part, part) if isinstance(part, Value) else part


class Terminator(Instruction):
    @property
    def successors(self) -> list[Block]:
        return [operand for operand in self.operands if isinstance(operand, Block)]


@final
class Block(Value):
    __match_args__: ClassVar = ("name", "instructions")

    def __init__(self, name: str | int | None = None) -> None:
        super().__init__(LABEL)
        self.name = name
        # The terminator is the last.
        self.instructions: list[Instruction] = []

    @property
    def terminator(self) -> Terminator:
        last = self.instructions[-1] if self.instructions else None
        if not isinstance(last, Terminator):
            raise ValueError(f"the block {self.name} does not end with a terminator")
        return last

    def append(self, instruction: Instruction, name: str | None = None) -> Instruction:
        if name is not None:
            instruction.name = name
        self.instructions.append(instruction)
        return instruction


class Constant(Value):
    """Treat constants as immutable: one may have many users."""


class Global(Typed):
    """A function, variable, alias or ifunc. As an operand, it is its `reference`."""

    def __init__(self, name: str | int | None, value_type: Type) -> None:
        self.name = name
        self.value_type = value_type
        self.address_space = 0
        # Each of these is LLVM's keyword, or "" where it has none.
        self.linkage = "external"
        self.preemption = ""
        self.visibility = ""
        self.dll_storage = ""
        self.unnamed_address = ""
        self.thread_local = ""
        self.section: str | None = None
        self.partition: str | None = None
        self.comdat: str | None = None
        self.alignment: int | None = None
        self.attributes: tuple[Attribute, ...] = ()
        # A kind may come more than once.
        self.metadata: list[tuple[str, MetadataNode]] = []
        self._reference: GlobalReference | None = None

    def get_type(self, types: Types) -> Type:
        return types.pointer_to(self.value_type, self.address_space)

    @property
    def reference(self) -> GlobalReference:
        if self._reference is None:
            self.adopt(GlobalReference(Types().pointer_to(self.value_type, self.address_space), self))
        assert self._reference is not None
        return self._reference

    def adopt(self, reference: GlobalReference) -> None:
        """Become the target of a reference that was made earlier."""
        reference.target = self
        reference.name = self.name
        self._reference = reference

    def attached(self, kind: str) -> MetadataNode | None:
        for found, node in self.metadata:
            if found == kind:
                return node
        return None

    @property
    def debug_location(self) -> DebugLocation | None:
        return location_of(self.attached("dbg"))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} @{self.name}>"


@final
class GlobalReference(Constant):
    """The address of a global."""

    __match_args__: ClassVar = ("target",)

    def __init__(self, type: Type, target: Global) -> None:
        super().__init__(type)
        self.target = target
