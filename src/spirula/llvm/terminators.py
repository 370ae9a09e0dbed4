"""A class for each instruction that ends a block."""

from __future__ import annotations

from typing import ClassVar, final

from spirula.llvm.instructions import CallDetails, details_for
from spirula.llvm.types import TOKEN, VOID
from spirula.llvm.values import Block, Terminator, Value


@final
class Ret(Terminator):
    opcode: ClassVar[str] = "ret"
    __match_args__: ClassVar = ("value",)
    operand_fields: ClassVar[tuple[str, ...]] = ("value",)

    def __init__(self, value: Value | None = None) -> None:
        super().__init__(VOID)
        self.value = value


@final
class Br(Terminator):
    opcode: ClassVar[str] = "br"
    __match_args__: ClassVar = ("target",)
    operand_fields: ClassVar[tuple[str, ...]] = ("target",)

    def __init__(self, target: Block) -> None:
        super().__init__(VOID)
        self.target = target


@final
class CondBr(Terminator):
    opcode: ClassVar[str] = "br"
    __match_args__: ClassVar = ("condition", "if_true", "if_false")
    operand_fields: ClassVar[tuple[str, ...]] = ("condition", "if_true", "if_false")

    def __init__(self, condition: Value, if_true: Block, if_false: Block) -> None:
        super().__init__(VOID)
        self.condition = condition
        self.if_true = if_true
        self.if_false = if_false


@final
class Switch(Terminator):
    opcode: ClassVar[str] = "switch"
    __match_args__: ClassVar = ("value", "default", "cases")
    operand_fields: ClassVar[tuple[str, ...]] = ("value", "default", "cases")

    def __init__(self, value: Value, default: Block, cases: list[tuple[Value, Block]]) -> None:
        super().__init__(VOID)
        self.value = value
        self.default = default
        self.cases = cases


@final
class IndirectBr(Terminator):
    opcode: ClassVar[str] = "indirectbr"
    __match_args__: ClassVar = ("address", "targets")
    operand_fields: ClassVar[tuple[str, ...]] = ("address", "targets")

    def __init__(self, address: Value, targets: list[Block]) -> None:
        super().__init__(VOID)
        self.address = address
        self.targets = targets


@final
class Invoke(Terminator):
    opcode: ClassVar[str] = "invoke"
    __match_args__: ClassVar = ("callee", "arguments", "normal", "unwind", "details")
    operand_fields: ClassVar[tuple[str, ...]] = ("arguments", "bundles", "normal", "unwind", "callee")

    def __init__(
        self, callee: Value, arguments: list[Value], normal: Block, unwind: Block, details: CallDetails | None = None
    ) -> None:
        known = details_for(callee, details)
        super().__init__(known.function_type.returns)
        self.callee = callee
        self.arguments = arguments
        self.normal = normal
        self.unwind = unwind
        self.details = known
        self.bundles: list[tuple[str, list[Value]]] = []


@final
class CallBr(Terminator):
    opcode: ClassVar[str] = "callbr"
    __match_args__: ClassVar = ("callee", "arguments", "normal", "indirect", "details")
    operand_fields: ClassVar[tuple[str, ...]] = ("arguments", "bundles", "normal", "indirect", "callee")

    def __init__(
        self,
        callee: Value,
        arguments: list[Value],
        normal: Block,
        indirect: list[Block],
        details: CallDetails | None = None,
    ) -> None:
        known = details_for(callee, details)
        super().__init__(known.function_type.returns)
        self.callee = callee
        self.arguments = arguments
        self.normal = normal
        self.indirect = indirect
        self.details = known
        self.bundles: list[tuple[str, list[Value]]] = []


@final
class Resume(Terminator):
    opcode: ClassVar[str] = "resume"
    __match_args__: ClassVar = ("value",)
    operand_fields: ClassVar[tuple[str, ...]] = ("value",)

    def __init__(self, value: Value) -> None:
        super().__init__(VOID)
        self.value = value


@final
class Unreachable(Terminator):
    opcode: ClassVar[str] = "unreachable"

    def __init__(self) -> None:
        super().__init__(VOID)


@final
class CleanupRet(Terminator):
    """With no `unwind`, it unwinds to the caller."""

    opcode: ClassVar[str] = "cleanupret"
    __match_args__: ClassVar = ("pad", "unwind")
    operand_fields: ClassVar[tuple[str, ...]] = ("pad", "unwind")

    def __init__(self, pad: Value, unwind: Block | None = None) -> None:
        super().__init__(VOID)
        self.pad = pad
        self.unwind = unwind


@final
class CatchRet(Terminator):
    opcode: ClassVar[str] = "catchret"
    __match_args__: ClassVar = ("pad", "target")
    operand_fields: ClassVar[tuple[str, ...]] = ("pad", "target")

    def __init__(self, pad: Value, target: Block) -> None:
        super().__init__(VOID)
        self.pad = pad
        self.target = target


@final
class CatchSwitch(Terminator):
    opcode: ClassVar[str] = "catchswitch"
    __match_args__: ClassVar = ("parent", "handlers", "unwind")
    operand_fields: ClassVar[tuple[str, ...]] = ("parent", "unwind", "handlers")

    def __init__(self, parent: Value, handlers: list[Block], unwind: Block | None = None) -> None:
        super().__init__(TOKEN)
        self.parent = parent
        self.handlers = handlers
        self.unwind = unwind
