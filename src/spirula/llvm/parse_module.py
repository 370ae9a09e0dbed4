"""The reader's last layer: what stands at the top level of a module."""

from __future__ import annotations

from typing import Final, final

from spirula.errors import Error
from spirula.llvm import lexer as token
from spirula.llvm import types
from spirula.llvm.instructions import Call
from spirula.llvm.layout import DataLayout
from spirula.llvm.lexer import Token
from spirula.llvm.metadata import Attribute, MetadataNode
from spirula.llvm.module import Alias, Function, GlobalVariable, IFunc, Module
from spirula.llvm.parse_functions import FunctionParser
from spirula.llvm.parse_types import OtherPointers
from spirula.llvm.parse_values import NO_GLOBAL, OPERATIONS
from spirula.llvm.spelling import decode
from spirula.llvm.terminators import CallBr, Invoke
from spirula.llvm.types import PointerType
from spirula.llvm.values import Block, Global, GlobalReference, Parameter

# The field of a global that each keyword before its type sets.
QUALIFIERS: Final = {
    word: field
    for field, words in {
        "linkage": "private internal available_externally linkonce weak common appending extern_weak linkonce_odr "
        "weak_odr external",
        "preemption": "dso_local dso_preemptable",
        "visibility": "default hidden protected",
        "dll_storage": "dllimport dllexport",
        "thread_local": "thread_local",
        "unnamed_address": "unnamed_addr local_unnamed_addr",
    }.items()
    for word in words.split()
}
GLOBAL_KINDS: Final = frozenset("global constant alias ifunc".split())
SANITIZERS: Final = frozenset(
    "no_sanitize_address no_sanitize_hwaddress sanitize_memtag sanitize_address_dyninit".split()
)


def parse_module(data: bytes) -> Module:
    opaque_pointers: bool | None = None
    while True:
        parser = ModuleParser(data, opaque_pointers)
        try:
            return parser.read()
        except OtherPointers:
            opaque_pointers = opaque_pointers is False
        except Error as error:
            # The model raises errors too, and knows no positions.
            raise (parser.error(error.message) if error.line is None else error) from None


@final
class ModuleParser(FunctionParser):
    def __init__(self, data: bytes, opaque_pointers: bool | None) -> None:
        super().__init__(data, opaque_pointers)
        self.groups: dict[Token, tuple[Attribute, ...]] = {}
        self.next_global = 0

    def read(self) -> Module:
        self.advance()
        while self.kind != token.END:
            if self.kind == token.NODE:
                self._node_definition()
            elif self.kind == token.BANG:
                self._named_metadata()
            elif self.kind == token.GLOBAL:
                self._global()
            elif self.kind == token.LOCAL:
                self._type_definition()
            elif self.kind == token.COMDAT:
                name = self.take_name()
                self.expect(token.EQUALS)
                self.expect_word("comdat")
                self.module.comdats[name] = self.word("a selection kind")
            elif self.kind == token.CARET:
                self._summary_entry()
            else:
                self._directive()
        self._link()
        return self.module

    def _link(self) -> None:
        """Settle whatever was used before its definition."""
        if self.undefined:
            self._declare_intrinsics()
        for name, position in self.undefined.items():
            raise self.error_at(position, f"{name} is not defined")
        if self.table.undefined_count:
            self.seek(0)
            while self.kind != token.NODE or self.table.body(self.number) > 0:
                self.advance()
            raise self.error(f"!{self.number} is not defined")
        for owner, key in self.group_users:
            # As in LLVM, a group that is never defined is empty.
            owner.attributes += self.groups.get(key, ())
        blocks: dict[Global, dict[str | int | None, Block]] = {}
        for address, position in self.block_addresses:
            function = address.function.target
            if function not in blocks:
                blocks[function] = (
                    {block.name: block for block in function.blocks} if isinstance(function, Function) else {}
                )
            if address.block.name not in blocks[function]:
                raise self.error_at(position, f"@{function.name} has no block %{address.block.name}")
            address.block = blocks[function][address.block.name]

    def _declare_intrinsics(self) -> None:
        """Since LLVM 19, calling an intrinsic declares it."""
        awaited = {name.value: name for name in self.undefined if str(name).startswith("@llvm.")}
        for call in [found for function in self.module.functions for found in function.instructions()]:
            if not isinstance(call, (Call, Invoke, CallBr)):
                continue
            if isinstance(call.callee, GlobalReference) and call.callee in awaited:
                name, type = awaited.pop(call.callee), call.details.function_type
                function = Function(name.name, [Parameter(one) for one in type.parameters], type.returns, type.variadic)
                function.is_implicit = True
                function.adopt(call.callee)
                self.module.functions.append(function)
                del self.undefined[name]

    def _directive(self) -> None:
        module = self.module
        if self.text == "define" or self.text == "declare":
            self._function(self.take() == "define")
        elif self.accept_word("attributes"):
            if self.kind != token.HASH:
                raise self.expected("the number of an attribute group")
            key = self.take_token()
            self.expect(token.EQUALS)
            self.expect(token.OPEN_BRACE)
            attributes: tuple[Attribute, ...] = ()
            while not self.accept(token.CLOSE_BRACE):
                attributes = self.with_attribute(attributes)
            self.groups[key] = attributes
        elif self.accept_word("source_filename"):
            self.expect(token.EQUALS)
            module.source_filename = self.string()
        elif self.accept_word("target"):
            is_triple = self.one_of(frozenset(("triple", "datalayout")), "'triple' or 'datalayout'") == "triple"
            self.expect(token.EQUALS)
            if is_triple:
                module.triple = self.string()
            else:
                module.data_layout = DataLayout(self.string())
                self.program_address_space = module.data_layout.program_address_space
        elif self.accept_word("module"):
            self.expect_word("asm")
            module.assembly.append(self.string())
        elif self.text == "uselistorder" or self.text == "uselistorder_bb":
            if self.take() == "uselistorder":
                self.typed_value()
            else:
                self.reference(types.VOID)
                self.expect(token.COMMA)
                self.expect(token.LOCAL)
            self.skip_use_order()
        else:
            raise self.expected("a definition")

    def _summary_entry(self) -> None:
        start = self.start
        self.advance()
        self.expect(token.EQUALS)
        if not self.accept(token.LABEL):
            raise self.expected("the kind of a summary entry")
        head = decode(self.data[start : self.start])
        self.module.summary.append(head + (f"({self.group_text()})" if self.kind == token.OPEN else str(self.count())))

    def _settle(self, name: Token, position: int) -> None:
        if self.undefined.pop(name, -1) < 0:
            raise self.error_at(position, f"{name} is defined twice")

    def _type_definition(self) -> None:
        start, name = self.start, self.take_token()
        self.expect(token.EQUALS)
        self.expect_word("type")
        body = self.start
        is_packed = self.accept(token.OPEN_ANGLE)
        if self.kind != token.OPEN_BRACE and (is_packed or self.text != "opaque"):
            self.seek(body)
            aliased = self.type()
            if name.type is not None:
                raise self.error_at(start, f"{name} is no struct, so it must be defined once, before it is used")
            name.type = aliased
            return
        struct = self.named_type(name, start)
        self._settle(name, start)
        if not self.accept_word("opaque"):
            struct.packed = is_packed
            struct.members = self.members()
            struct.opaque = False
            if struct.packed:
                self.expect(token.CLOSE_ANGLE)

    def _node_definition(self) -> None:
        start, number = self.start, self.number
        self.advance()
        if self.kind != token.EQUALS:
            raise self.expected("'='")
        if not self.table.define(number, self.end):
            raise self.error_at(start, f"!{number} is defined twice")
        end = self.table.skim_body(self.end)
        self.seek(end or self.end)
        if not end:
            self.node_body(self.numbered_node(number))

    def _named_metadata(self) -> None:
        nodes: list[MetadataNode] = self.module.named_metadata.setdefault(self.attachment_kind(), [])
        self.expect(token.EQUALS)
        if self.kind != token.BANG or self.token.name != "":
            raise self.expected("'!'")
        self.advance()
        self.expect(token.OPEN_BRACE)
        before = len(nodes)
        while self.more(token.CLOSE_BRACE, len(nodes) == before):
            nodes.append(self.node())

    def _qualifiers(self) -> dict[str, str]:
        found: dict[str, str] = {}
        while self.text in QUALIFIERS:
            word = self.take()
            found[QUALIFIERS[word]] = (
                f"{word}({self.group_text()})" if word == "thread_local" and self.kind == token.OPEN else word
            )
        return found

    def _global_name(self) -> Token:
        """An empty name stands for the next number."""
        name = self.take_token()
        if name.name == "":
            name = self.token_of(b"@%d" % self.next_global)
        if isinstance(name.name, int):
            self.next_global = name.name + 1
        return name

    def _declare(self, symbol: Global, name: Token, position: int, qualifiers: dict[str, str]) -> None:
        for field, word in qualifiers.items():
            setattr(symbol, field, word)
        type = self.module.types.pointer_to(symbol.value_type, symbol.address_space)
        reference = name.value
        if not isinstance(reference, GlobalReference):
            reference = name.value = GlobalReference(type, NO_GLOBAL)
        else:
            if reference.type is not types.VOID:
                self.check_type(type, reference.type, self.undefined.get(name, position))
            self._settle(name, position)
        reference.type = type
        symbol.adopt(reference)

    def _global(self) -> None:
        start, name = self.start, self._global_name()
        self.expect(token.EQUALS)
        qualifiers = self._qualifiers()
        space = self.address_space(0)
        externally_initialized = self.accept_word("externally_initialized")
        kind = self.one_of(GLOBAL_KINDS, "'global', 'constant', 'alias' or 'ifunc'")
        type = self.type()
        symbol: Global
        if kind == "alias" or kind == "ifunc":
            self.expect(token.COMMA)
            # An expression here may come without its type.
            target = self.constant(types.VOID if self.text in OPERATIONS else self.type())
            space = target.type.address_space if isinstance(target.type, PointerType) else 0
            if kind == "alias":
                symbol = Alias(name.name, type, target)
                self.module.aliases.append(symbol)
            else:
                symbol = IFunc(name.name, type, target)
                self.module.ifuncs.append(symbol)
        else:
            is_declaration = qualifiers.get("linkage") in ("external", "extern_weak")
            symbol = GlobalVariable(
                name.name, type, None if is_declaration else self.constant(type), kind == "constant"
            )
            symbol.externally_initialized = externally_initialized
            self.module.globals.append(symbol)
        symbol.address_space = space
        self._declare(symbol, name, start, qualifiers)
        while self.accept(token.COMMA):
            if not self._property(symbol):
                symbol.metadata.append((self.attachment_kind(), self.node()))
        if self.kind == token.HASH or self.kind == token.STRING:
            self.function_attributes(symbol)

    def _property(self, symbol: Global) -> bool:
        """Read one of the things that may follow a global's type or initializer, if there is one."""
        if self.accept_word("align"):
            symbol.alignment = self.count()
        elif self.accept_word("section"):
            symbol.section = self.string()
        elif self.accept_word("partition"):
            symbol.partition = self.string()
        elif self.accept_word("comdat"):
            symbol.comdat = str(symbol.name)
            if self.accept(token.OPEN):
                symbol.comdat = str(self.token.name)
                self.expect(token.COMDAT)
                self.expect(token.CLOSE)
        elif isinstance(symbol, Function):
            if self.accept_word("gc"):
                symbol.garbage_collector = self.string()
            elif self.text == "prefix" or self.text == "prologue" or self.text == "personality":
                setattr(symbol, self.take(), self.typed_value())
            elif self.accept_word("prefalign"):
                symbol.preferred_alignment = self.group_text()
            else:
                return False
        elif isinstance(symbol, GlobalVariable) and self.accept_word("code_model"):
            symbol.code_model = self.string()
        elif isinstance(symbol, GlobalVariable) and self.text in SANITIZERS:
            symbol.sanitizers += (self.take(),)
        else:
            return False
        return True

    def _attachments(self) -> list[tuple[str, MetadataNode]]:
        found: list[tuple[str, MetadataNode]] = []
        while self.kind == token.BANG:
            found.append((self.attachment_kind(), self.node()))
        return found

    def _function(self, has_body: bool) -> None:
        attachments = self._attachments()
        qualifiers = self._qualifiers()
        convention, return_attributes, returns = self.calling_convention(), self.return_attributes(), self.type()
        if self.kind != token.GLOBAL:
            raise self.expected("the name of the function")
        start, name = self.start, self._global_name()
        self.start_function()
        self.expect(token.OPEN)
        parameters: list[Parameter] = []
        variadic = False
        while self.more(token.CLOSE, not parameters):
            if self.accept_word("..."):
                variadic = True
                self.expect(token.CLOSE)
                break
            parameters.append(Parameter(self.type(), None, self.parameter_attributes()))
            position = self.start
            if has_body and self.kind != token.LOCAL:
                self.module.shows_numbers = False
            self.define(parameters[-1], self.take_token() if self.kind == token.LOCAL else None, position)
        function = Function(name.name, parameters, returns, variadic)
        function.calling_convention, function.return_attributes = convention, return_attributes
        qualifiers.update(self._qualifiers())
        function.address_space = self.address_space(self.program_address_space)
        self._declare(function, name, start, qualifiers)
        self.function_attributes(function)
        while self._property(function):
            pass
        function.metadata = attachments + self._attachments() if has_body else attachments
        if has_body:
            self.body(function)
        self.module.functions.append(function)
