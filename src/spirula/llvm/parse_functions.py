"""The reader's third layer: the body of a function."""

from __future__ import annotations

from typing import Final

from spirula.llvm import instructions, terminators, types
from spirula.llvm import lexer as token
from spirula.llvm.instructions import CallDetails
from spirula.llvm.lexer import Token
from spirula.llvm.metadata import Attribute, DebugRecord
from spirula.llvm.module import Function
from spirula.llvm.parse_values import OPERATIONS, Forward, ValueParser
from spirula.llvm.types import FunctionType, Type
from spirula.llvm.values import Block, Global, Instruction, Terminator, Value

ORDERINGS: Final = frozenset("unordered monotonic acquire release acq_rel seq_cst".split())
TAILS: Final = frozenset("tail musttail notail".split())
_OTHER_KEYWORDS: Final = """
    load store alloca call phi fence cmpxchg atomicrmw va_arg landingpad catchpad cleanuppad ret br switch indirectbr
    invoke callbr resume unreachable cleanupret catchret catchswitch to section partition comdat gc prefix prologue
    personality prefalign declare define attributes target module source_filename uselistorder uselistorder_bb
"""
# The words that can follow the attributes of a function or a call.
AFTER_ATTRIBUTES: Final = OPERATIONS | TAILS | frozenset(_OTHER_KEYWORDS.split())


def _fits(signature: FunctionType, returns: Type, arguments: list[Value]) -> bool:
    if signature.returns is not returns or len(signature.parameters) != len(arguments):
        return False
    for position, argument in enumerate(arguments):
        if signature.parameters[position] is not argument.type:
            return False
    return True


class FunctionParser(ValueParser):
    def __init__(self, data: bytes, opaque_pointers: bool | None) -> None:
        super().__init__(data, opaque_pointers)
        self.resolved: dict[Value, Value] = {}
        self.next_number = 0
        # Where each block that has no definition yet was first used.
        self.awaited_blocks: dict[Block, int] = {}
        # Attribute groups come last in the text.
        self.group_users: list[tuple[CallDetails | Global, Token]] = []

    def function_attributes(self, owner: CallDetails | Global) -> None:
        attributes: tuple[Attribute, ...] = ()
        while True:
            if self.kind == token.HASH and self.data[self.start + 1] <= 57:
                self.group_users.append((owner, self.take_token()))
            elif self.text == "align" and isinstance(owner, Global):
                self.advance()
                owner.alignment = self.count()
            elif self.kind == token.STRING or (self.kind == token.WORD and self.text not in AFTER_ATTRIBUTES):
                attributes = self.with_attribute(attributes)
            else:
                break
        if attributes:
            owner.attributes += attributes

    def start_function(self) -> None:
        for name in self.scope:
            name.value = None
        self.scope.clear()
        self.resolved.clear()
        self.next_number = 0

    def _next_local(self) -> Token:
        return self.token_of(b"%%%d" % self.next_number)

    def _bind(self, name: Token, value: Value) -> None:
        if name.value is None:
            self.scope.append(name)
        else:
            self.resolved[name.value] = value
        name.value = value
        value.name = name.name

    def define(self, value: Value, name: Token | None, position: int) -> None:
        """With no name, the value gets the next number."""
        if name is None:
            name = self._next_local()
        earlier = name.value
        if earlier is not None:
            if not isinstance(earlier, Forward):
                raise self.error_at(position, f"{name} is defined twice, or is a label too")
            self.check_type(value.type, earlier.type, earlier.position)
        self._bind(name, value)
        if isinstance(name.name, int):
            self.next_number = name.name + 1

    def _block_named(self, name: Token) -> Block:
        block = name.value
        if isinstance(block, Block):
            return block
        if block is not None and not (isinstance(block, Forward) and block.type is types.LABEL):
            raise self.error(f"{name} is not a label")
        made = Block()
        self._bind(name, made)
        self.awaited_blocks[made] = self.start
        return made

    def _defined_label(self) -> Token:
        label = self.token
        if self.kind != token.LABEL:
            return self._next_local()
        if label.local is None:
            label.local = self.token_of(b"%" + self.data[self.start : self.end - 1])
        return label.local

    def block(self) -> Block:
        if self.kind != token.LOCAL:
            raise self.expected("a label")
        block = self._block_named(self.token)
        self.advance()
        return block

    def label(self) -> Block:
        self.expect_word("label")
        return self.block()

    def next_label(self) -> Block:
        self.expect(token.COMMA)
        return self.label()

    def labels(self) -> list[Block]:
        self.expect(token.OPEN_SQUARE)
        blocks: list[Block] = []
        while self.more(token.CLOSE_SQUARE, not blocks):
            blocks.append(self.label())
        return blocks

    def body(self, function: Function) -> None:
        self.expect(token.OPEN_BRACE)
        self.allows_locals = True
        waiting: list[Instruction] = []
        while not function.blocks or (self.kind != token.CLOSE_BRACE and self.text != "uselistorder"):
            function.blocks.append(self._define_block(waiting, not function.blocks))
        while self.accept_word("uselistorder"):
            self.typed_value()
            self.skip_use_order()
        self.advance()
        self.allows_locals = False
        for block, position in self.awaited_blocks.items():
            raise self.error_at(position, f"the label %{block.name} is not defined")
        if waiting:
            for name in self.scope:
                if isinstance(name.value, Forward):
                    raise self.error_at(name.value.position, f"{name} is not defined")
            for instruction in waiting:
                instruction.replace_operands(self.resolved)

    def skip_use_order(self) -> None:
        """The model has no use lists, so their order is dropped."""
        self.expect(token.COMMA)
        self.expect(token.OPEN_BRACE)
        self.metadata_list(token.CLOSE_BRACE)

    def _define_block(self, waiting: list[Instruction], is_entry: bool) -> Block:
        block = self._block_named(self._defined_label())
        if self.awaited_blocks.pop(block, -1) < 0:
            raise self.error(f"the label %{block.name} is defined twice")
        if isinstance(block.name, int):
            self.next_number = block.name + 1
        if not self.accept(token.LABEL) and not is_entry:
            self.module.shows_numbers = False
        while True:
            self.saw_forward = False
            records = self._debug_records() if self.kind == token.HASH else ()
            start = self.start
            name = self.take_token() if self.kind == token.LOCAL else None
            if name is not None:
                self.expect(token.EQUALS)
            instruction = self._instruction()
            if self.took_comma or self.accept(token.COMMA):
                self.took_comma = False
                self._attach(instruction)
            if instruction.type is not types.VOID:
                self.define(instruction, name, start)
            elif name is not None:
                raise self.error_at(start, "an instruction of type void cannot have a name")
            instruction.debug_records = records
            block.instructions.append(instruction)
            if self.saw_forward:
                waiting.append(instruction)
            if isinstance(instruction, Terminator):
                return block

    def _attach(self, instruction: Instruction) -> None:
        start = self.start
        end = self.table.skim_attachments(start)
        if end:
            self.seek(end)
            if self.kind != token.COMMA:
                instruction.unread, instruction.unread_at = self.skimmed, start
                return
            self.seek(start)
        instruction.metadata = self.attachments()

    def _debug_records(self) -> tuple[DebugRecord, ...]:
        records: list[DebugRecord] = []
        while self.kind == token.HASH:
            kind = self.take_name()
            self.expect(token.OPEN)
            record = DebugRecord(kind, (self.metadata(),))
            end = self.table.skim_arguments(self.end) if self.kind == token.COMMA else 0
            if end:
                record.unread, record.unread_at = self.skimmed, self.end
                self.seek(end)
            elif self.more(token.CLOSE, False):
                record.arguments += tuple(self.metadata_list(token.CLOSE))
            records.append(record)
        return tuple(records)

    def _instruction(self) -> Instruction:
        start, opcode = self.start, self.word("an instruction")
        if opcode == "load" or opcode == "store":
            return self._access(opcode == "load")
        if opcode == "br":
            if self.text == "label":
                return terminators.Br(self.label())
            return terminators.CondBr(self.typed_value(), self.next_label(), self.next_label())
        if opcode == "call" or opcode == "invoke" or opcode == "callbr":
            return self._call(opcode, "")
        if opcode in OPERATIONS:
            return self.operation(opcode, False)
        if opcode == "phi":
            return self._phi()
        if opcode == "alloca":
            return self._alloca()
        if opcode == "ret":
            type = self.type()
            return terminators.Ret(None if type is types.VOID else self.value(type))
        if opcode in TAILS:
            self.expect_word("call")
            return self._call("call", opcode)
        if opcode == "unreachable":
            return terminators.Unreachable()
        if opcode == "switch":
            return self._switch()
        if opcode == "indirectbr":
            address = self.typed_value()
            self.expect(token.COMMA)
            return terminators.IndirectBr(address, self.labels())
        if opcode == "va_arg":
            arguments = self.typed_value()
            self.expect(token.COMMA)
            return instructions.VAArg(arguments, self.type())
        if opcode == "fence" or opcode == "cmpxchg" or opcode == "atomicrmw":
            return self._atomic(opcode)
        return self._exception_instruction(opcode, start)

    def _alignment(self) -> int | None:
        if not self.more_operands():
            return None
        self.expect_word("align")
        return self.count()

    def _sync_scope(self) -> str:
        if not self.accept_word("syncscope"):
            return ""
        self.expect(token.OPEN)
        scope = self.string()
        self.expect(token.CLOSE)
        return scope

    def _ordering(self) -> str:
        return self.one_of(ORDERINGS, "a memory ordering")

    def _access(self, is_load: bool) -> Instruction:
        is_atomic = self.accept_word("atomic")
        flags = self.flags()
        type = self.type()
        value = None if is_load else self.value(type)
        pointer = self.next_value()
        scope, ordering = (self._sync_scope(), self._ordering()) if is_atomic else ("", "")
        if value is None:
            return instructions.Load(type, pointer, self._alignment(), ordering, scope, flags)
        return instructions.Store(value, pointer, self._alignment(), ordering, scope, flags)

    def _atomic(self, opcode: str) -> Instruction:
        if opcode == "fence":
            scope = self._sync_scope()
            return instructions.Fence(self._ordering(), scope)
        flags = self.flags()
        operation = self.word("an atomic operation") if opcode == "atomicrmw" else ""
        pointer, value = self.typed_value(), self.next_value()
        if operation:
            scope = self._sync_scope()
            return instructions.AtomicRMW(operation, pointer, value, self._ordering(), self._alignment(), scope, flags)
        replacement, scope = self.next_value(), self._sync_scope()
        success, failure = self._ordering(), self._ordering()
        return instructions.CmpXchg(pointer, value, replacement, success, failure, self._alignment(), scope, flags)

    def _alloca(self) -> Instruction:
        flags = self.flags()
        alloca = instructions.Alloca(self.type(), None, None, types.POINTER, flags)
        space = 0
        while self.more_operands():
            if self.accept_word("align"):
                alloca.alignment = self.count()
            elif self.text == "addrspace":
                space = self.address_space(0)
            else:
                alloca.count = self.typed_value()
        alloca.type = self.module.types.pointer_to(alloca.allocated_type, space)
        return alloca

    def _phi(self) -> Instruction:
        flags = self.flags()
        type = self.type()
        incoming: list[tuple[Value, Block]] = []
        while self.more_operands() if incoming else self.kind == token.OPEN_SQUARE:
            self.expect(token.OPEN_SQUARE)
            value = self.value(type)
            self.expect(token.COMMA)
            incoming.append((value, self.block()))
            self.expect(token.CLOSE_SQUARE)
        return instructions.Phi(type, incoming, flags)

    def _switch(self) -> Instruction:
        switch = terminators.Switch(self.typed_value(), self.next_label(), [])
        self.expect(token.OPEN_SQUARE)
        while not self.accept(token.CLOSE_SQUARE):
            switch.cases.append((self.constant(self.type()), self.next_label()))
        return switch

    def _call(self, opcode: str, tail: str) -> Instruction:
        flags = self.flags()
        convention, return_attributes = self.calling_convention(), self.return_attributes()
        space = self.address_space(self.program_address_space)
        stated = self.type()
        # With typed pointers the callee's type follows from the arguments, so it is read after them.
        callee_start, name = self.start, self.token
        callee = self.value(self.module.types.pointer_to(stated, space)) if self.module.types.opaque_pointers else None
        if callee is None:
            self._skip_callee()
        arguments: list[Value] = []
        attributes: list[tuple[Attribute, ...]] = []
        forwards = self._arguments(arguments, attributes)
        details = CallDetails(self._signature(stated, arguments, name, callee_start))
        if callee is None:
            resume = self.start
            self.seek(callee_start)
            callee = self.value(self.module.types.pointer_to(details.function_type, space))
            self.seek(resume)
        details.calling_convention, details.return_attributes = convention, return_attributes
        details.argument_attributes, details.forwards_variadic = attributes, forwards
        self.function_attributes(details)
        call = self._call_with_targets(opcode, tail, callee, arguments, details)
        call.flags = flags
        return call

    def _skip_callee(self) -> None:
        is_expression = self.text in OPERATIONS
        while self.kind != token.OPEN and self.kind != token.END:
            self.advance()
        if is_expression:
            self.group_text()

    def _arguments(self, arguments: list[Value], attributes: list[tuple[Attribute, ...]]) -> bool:
        """Fill in both lists, and say whether they end in `...`."""
        self.expect(token.OPEN)
        while self.more(token.CLOSE, not arguments):
            if self.accept_word("..."):
                self.expect(token.CLOSE)
                return True
            type = self.type()
            attributes.append(() if type is types.METADATA else self.parameter_attributes())
            arguments.append(self.value(type))
        return False

    def _signature(self, stated: Type, arguments: list[Value], callee: Token, position: int) -> FunctionType:
        if not isinstance(stated, FunctionType):
            last = callee.signature
            if last is not None and _fits(last, stated, arguments):
                return last
            shared = self.shared(FunctionType(stated, [argument.type for argument in arguments]))
            assert isinstance(shared, FunctionType)
            if callee.kind != token.END:
                callee.signature = shared
            return shared
        if len(arguments) < len(stated.parameters) or (len(arguments) > len(stated.parameters) and not stated.variadic):
            raise self.error_at(position, f"{len(arguments)} arguments do not fit the type {stated}")
        return stated

    def _call_with_targets(
        self, opcode: str, tail: str, callee: Value, arguments: list[Value], details: CallDetails
    ) -> Instruction:
        bundles: list[tuple[str, list[Value]]] = []
        if self.accept(token.OPEN_SQUARE):
            while self.more(token.CLOSE_SQUARE, not bundles):
                tag = self.string()
                self.expect(token.OPEN)
                bundles.append((tag, self.values(token.CLOSE)))
        if opcode == "call":
            return instructions.Call(callee, arguments, details, tail, bundles)
        self.expect_word("to")
        normal = self.label()
        if opcode == "callbr":
            return terminators.CallBr(callee, arguments, normal, self.labels(), details, bundles)
        self.expect_word("unwind")
        return terminators.Invoke(callee, arguments, normal, self.label(), details, bundles)

    def _unwind_target(self) -> Block | None:
        self.expect_word("unwind")
        if not self.accept_word("to"):
            return self.label()
        self.expect_word("caller")
        return None

    def _exception_instruction(self, opcode: str, start: int) -> Instruction:
        if opcode == "resume":
            return terminators.Resume(self.typed_value())
        if opcode == "landingpad":
            pad = instructions.LandingPad(self.type(), [], self.accept_word("cleanup"))
            while self.text == "catch" or self.text == "filter":
                pad.clauses.append((self.take(), self.typed_value()))
            return pad
        if opcode == "cleanupret" or opcode == "catchret":
            self.expect_word("from")
            left = self.value(types.TOKEN)
            if opcode == "cleanupret":
                return terminators.CleanupRet(left, self._unwind_target())
            self.expect_word("to")
            return terminators.CatchRet(left, self.label())
        if opcode not in ("catchswitch", "catchpad", "cleanuppad"):
            raise self.error_at(start, f"'{opcode[:40]}' is not an instruction")
        self.expect_word("within")
        parent = self.value(types.TOKEN)
        if opcode == "catchswitch":
            return terminators.CatchSwitch(parent, self.labels(), self._unwind_target())
        self.expect(token.OPEN_SQUARE)
        arguments = self.values(token.CLOSE_SQUARE)
        return (instructions.CatchPad if opcode == "catchpad" else instructions.CleanupPad)(parent, arguments)
