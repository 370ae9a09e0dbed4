"""A class for each instruction that ends a block."""

from __future__ import annotations

from typing import ClassVar, final

from spirula.llvm.instructions import CallDetails, details_for, passed_values
from spirula.llvm.types import TOKEN, VOID
from spirula.llvm.values import Block, Terminator, Value


@final
class Ret(Terminator):
    opcode: ClassVar[str] = "ret"
    __match_args__: ClassVar = ("value",)

    def __init__(self, value: Value | None = None) -> None:
        super().__init__(VOID)
        self.value = value

    @property
    def operands(self) -> list[Value]:
        return [] if self.value is None else [self.value]


@final
class Br(Terminator):
    opcode: ClassVar[str] = "br"
    __match_args__: ClassVar = ("target",)

    def __init__(self, target: Block) -> None:
        super().__init__(VOID)
        self.target = target

    @property
    def operands(self) -> list[Value]:
        return [self.target]


@final
class CondBr(Terminator):
    opcode: ClassVar[str] = "br"
    __match_args__: ClassVar = ("condition", "if_true", "if_false")

    def __init__(self, condition: Value, if_true: Block, if_false: Block) -> None:
        super().__init__(VOID)
        self.condition = condition
        self.if_true = if_true
        self.if_false = if_false

    @property
    def operands(self) -> list[Value]:
        return [self.condition, self.if_true, self.if_false]


@final
class Switch(Terminator):
    opcode: ClassVar[str] = "switch"
    __match_args__: ClassVar = ("value", "default", "cases")

    def __init__(self, value: Value, default: Block, cases: list[tuple[Value, Block]]) -> None:
        super().__init__(VOID)
        self.value = value
        self.default = default
        self.cases = cases

    @property
    def operands(self) -> list[Value]:
        return [self.value, self.default, *[part for case in self.cases for part in case]]


@final
class IndirectBr(Terminator):
    opcode: ClassVar[str] = "indirectbr"
    __match_args__: ClassVar = ("address", "targets")

    def __init__(self, address: Value, targets: list[Block]) -> None:
        super().__init__(VOID)
        self.address = address
        self.targets = targets

    @property
    def operands(self) -> list[Value]:
        return [self.address, *self.targets]


@final
class Invoke(Terminator):
    opcode: ClassVar[str] = "invoke"
    __match_args__: ClassVar = ("callee", "arguments", "normal", "unwind", "details", "bundles")

    def __init__(
        self,
        callee: Value,
        arguments: list[Value],
        normal: Block,
        unwind: Block,
        details: CallDetails | None = None,
        bundles: list[tuple[str, list[Value]]] | None = None,
    ) -> None:
        known = details_for(callee, details)
        super().__init__(known.function_type.returns)
        self.callee = callee
        self.arguments = arguments
        self.normal = normal
        self.unwind = unwind
        self.details = known
        self.bundles = [] if bundles is None else bundles

    @property
    def operands(self) -> list[Value]:
        return [*passed_values(self.arguments, self.bundles), self.normal, self.unwind, self.callee]


@final
class CallBr(Terminator):
    opcode: ClassVar[str] = "callbr"
    __match_args__: ClassVar = ("callee", "arguments", "normal", "indirect", "details", "bundles")

    def __init__(
        self,
        callee: Value,
        arguments: list[Value],
        normal: Block,
        indirect: list[Block],
        details: CallDetails | None = None,
        bundles: list[tuple[str, list[Value]]] | None = None,
    ) -> None:
        known = details_for(callee, details)
        super().__init__(known.function_type.returns)
        self.callee = callee
        self.arguments = arguments
        self.normal = normal
        self.indirect = indirect
        self.details = known
        self.bundles = [] if bundles is None else bundles

    @property
    def operands(self) -> list[Value]:
        return [*passed_values(self.arguments, self.bundles), self.normal, *self.indirect, self.callee]


@final
class Resume(Terminator):
    opcode: ClassVar[str] = "resume"
    __match_args__: ClassVar = ("value",)

    def __init__(self, value: Value) -> None:
        super().__init__(VOID)
        self.value = value

    @property
    def operands(self) -> list[Value]:
        return [self.value]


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

    def __init__(self, pad: Value, unwind: Block | None = None) -> None:
        super().__init__(VOID)
        self.pad = pad
        self.unwind = unwind

    @property
    def operands(self) -> list[Value]:
        return [self.pad] if self.unwind is None else [self.pad, self.unwind]


@final
class CatchRet(Terminator):
    opcode: ClassVar[str] = "catchret"
    __match_args__: ClassVar = ("pad", "target")

    def __init__(self, pad: Value, target: Block) -> None:
        super().__init__(VOID)
        self.pad = pad
        self.target = target

    @property
    def operands(self) -> list[Value]:
        return [self.pad, self.target]


@final
class CatchSwitch(Terminator):
    opcode: ClassVar[str] = "catchswitch"
    __match_args__: ClassVar = ("parent", "handlers", "unwind")

    def __init__(self, parent: Value, handlers: list[Block], unwind: Block | None = None) -> None:
        super().__init__(TOKEN)
        self.parent = parent
        self.handlers = handlers
        self.unwind = unwind

    @property
    def operands(self) -> list[Value]:
        return [self.parent, *([] if self.unwind is None else [self.unwind]), *self.handlers]
