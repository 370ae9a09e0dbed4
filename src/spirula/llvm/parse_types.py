"""The reader's first layer: types and attributes."""

from __future__ import annotations

from typing import Final

from spirula.llvm import lexer as token
from spirula.llvm import types
from spirula.llvm.lexer import Lexer, Token
from spirula.llvm.metadata import Attribute
from spirula.llvm.module import Module
from spirula.llvm.types import (
    ArrayType,
    ByteType,
    FloatType,
    FunctionType,
    IntegerType,
    PointerType,
    SpecialType,
    StructType,
    TargetType,
    Type,
    VectorType,
)

MAX_INTEGER_WIDTH: Final = 1 << 24
TYPE_ATTRIBUTES: Final = frozenset("byval byref sret inalloca preallocated elementtype".split())
BUILT_IN_TYPES: Final[list[Type]] = [
    *(types.VOID, types.LABEL, types.METADATA, types.TOKEN, SpecialType("x86_mmx"), SpecialType("x86_amx")),
    *(types.I1, types.I8, types.I16, types.I32, types.I64),
    *[FloatType(name) for name in types.FLOAT_WIDTHS],
]


class OtherPointers(Exception):
    """The text must be read again, with the other kind of pointers."""


class TypeParser(Lexer):
    """`opaque_pointers` is None until the text shows which kind it has. One `ptr` makes every pointer opaque."""

    def __init__(self, data: bytes, opaque_pointers: bool | None) -> None:
        super().__init__(data)
        self.module = Module()
        self.module.types.opaque_pointers = opaque_pointers is not False
        self.opaque_pointers = opaque_pointers
        # By spelling, so that equal types are mostly one object.
        self.types: dict[str, Type] = {type.spelling: type for type in BUILT_IN_TYPES}
        # Where each name that has no definition yet was first used.
        self.undefined: dict[Token, int] = {}
        self.program_address_space = 0

    def shared(self, type: Type) -> Type:
        return self.types.setdefault(type.spelling, type)

    def at_type(self) -> bool:
        if self.kind != token.WORD or self.token.type is not None:
            return True
        if self.token.attribute is not None:
            return False
        text = self.text
        return text in self.types or text == "ptr" or text == "target" or (text[0] in "ib" and text[1:].isdecimal())

    def type(self) -> Type:
        type = self.token.type
        if type is None:
            type = self._new_type()
        else:
            self.advance()
        return self._suffixed(type) if self._at_suffix() else type

    def _at_suffix(self) -> bool:
        kind = self.kind
        return kind == token.STAR or kind == token.OPEN or (kind == token.WORD and self.text == "addrspace")

    def _suffixed(self, type: Type) -> Type:
        depth = self.depth
        while self._at_suffix():
            self.enter()
            if self.kind == token.OPEN:
                type = self.shared(self._function_type(type))
            elif type is types.POINTER and self.kind != token.STAR:
                type = self.shared(PointerType(self.address_space(0)))
            else:
                space = self.address_space(0)
                self.expect(token.STAR)
                if self.opaque_pointers is None:
                    raise OtherPointers
                type = self.module.types.pointer_to(type, space)
        self.depth = depth
        return type

    def _function_type(self, returns: Type) -> Type:
        self.advance()
        parameters: list[Type] = []
        while self.more(token.CLOSE, not parameters):
            if self.accept_word("..."):
                self.expect(token.CLOSE)
                return FunctionType(returns, parameters, True)
            parameters.append(self.type())
        return FunctionType(returns, parameters)

    def address_space(self, default: int) -> int:
        if not self.accept_word("addrspace"):
            return default
        self.expect(token.OPEN)
        layout = self.module.data_layout
        if self.data[self.start : self.end] in (b'"A"', b'"G"', b'"P"'):
            spaces = {"A": layout.alloca_address_space, "G": layout.global_address_space}
            space = spaces.get(self.string(), layout.program_address_space)
        else:
            space = self.count()
        self.expect(token.CLOSE)
        return space

    def _new_type(self) -> Type:
        self.enter()
        first = self.token
        type = self.shared(self._word_type() if self.kind == token.WORD else self._composite_type())
        if first.kind == token.WORD and first.text != "target":
            first.type = type
        self.depth -= 1
        return type

    def _word_type(self) -> Type:
        if not self.at_type():
            raise self.expected("a type")
        start, text = self.start, self.take()
        if text == "ptr":
            if self.opaque_pointers is False:
                raise OtherPointers
            self.opaque_pointers = True
            return types.POINTER
        if text == "target":
            self.expect(token.OPEN)
            name = self.string()
            parameters: list[Type | int] = []
            while self.more(token.CLOSE, False):
                parameters.append(self.count() if self.kind == token.NUMBER else self.type())
            return TargetType(name, parameters)
        if text in self.types:
            return self.types[text]
        if len(text) > 9 or not 0 < int(text[1:]) <= MAX_INTEGER_WIDTH:
            raise self.error_at(start, f"the width of an integer must be from 1 to {MAX_INTEGER_WIDTH}")
        return IntegerType(int(text[1:])) if text[0] == "i" else ByteType(int(text[1:]))

    def _composite_type(self) -> Type:
        if self.kind == token.LOCAL:
            start = self.start
            return self.named_type(self.take_token(), start)
        if self.kind == token.OPEN_BRACE:
            return StructType(self.members())
        if self.accept(token.OPEN_SQUARE):
            count = self._times()
            type: Type = ArrayType(self.type(), count)
            self.expect(token.CLOSE_SQUARE)
            return type
        if not self.accept(token.OPEN_ANGLE):
            raise self.expected("a type")
        if self.kind == token.OPEN_BRACE:
            type = StructType(self.members(), True)
        else:
            scalable = self.accept_word("vscale")
            if scalable:
                self.expect_word("x")
            count = self._times()
            type = VectorType(self.type(), count, scalable)
        self.expect(token.CLOSE_ANGLE)
        return type

    def _times(self) -> int:
        """A length and the `x` after it, which needs no space between."""
        if self.kind == token.NUMBER and self.text.endswith("x"):
            self.end -= 1
            self.token = Token(token.NUMBER, self.text[:-1], "")
        count = self.count()
        self.expect_word("x")
        return count

    def members(self) -> list[Type]:
        self.expect(token.OPEN_BRACE)
        members: list[Type] = []
        while self.more(token.CLOSE_BRACE, not members):
            members.append(self.type())
        return members

    def named_type(self, name: Token, position: int) -> StructType:
        struct = self.module.types.named.get(name.name)
        if struct is None:
            struct = name.type = self.module.types.named[name.name] = StructType([], False, name.name, True)
            self.undefined[name] = position
        return struct

    def attribute(self) -> Attribute:
        if self.kind == token.STRING:
            key = self.string()
            return Attribute(key, self.string() if self.accept(token.EQUALS) else None, True)
        if self.at_type():
            raise self.expected("an attribute")
        word, name = self.token, self.take()
        if self.accept(token.EQUALS) or (self.kind == token.NUMBER and name == "align"):
            return self._shared_attribute(word, self.count())
        if self.kind != token.OPEN:
            return self._shared_attribute(word, None)
        if name in TYPE_ATTRIBUTES:
            self.advance()
            attribute = Attribute(name, self.type())
            self.expect(token.CLOSE)
            return attribute
        text = self.group_text()
        return self._shared_attribute(word, int(text) if text.isdecimal() and len(text) <= 20 else text)

    def _shared_attribute(self, word: Token, value: int | str | None) -> Attribute:
        attribute = word.attribute
        if attribute is None or (attribute.value is not value and attribute.value != value):
            attribute = word.attribute = Attribute(word.text, value)
        return attribute

    def return_attributes(self) -> tuple[Attribute, ...]:
        """Any word that starts no type is an attribute, so those of a later LLVM are read too."""
        attributes: tuple[Attribute, ...] = ()
        while self.kind == token.STRING or not (self.at_type() or self.text == "addrspace"):
            attributes = self.with_attribute(attributes)
        return attributes

    def with_attribute(self, attributes: tuple[Attribute, ...]) -> tuple[Attribute, ...]:
        if len(attributes) > 1000:
            raise self.error("more than the limit of 1000 attributes")
        return attributes + (self.attribute(),)

    def calling_convention(self) -> str:
        text = self.text
        if self.kind != token.WORD or self.token.type is not None or self.token.attribute is not None:
            return "ccc"
        if self.accept_word("cc"):
            return f"cc{self.count()}"
        if text.endswith(("cc", "_pcs")) or text.startswith(("cc", "spir_", "ptx_", "amdgpu_", "aarch64_")):
            self.advance()
            return f"{text}({self.group_text()})" if self.kind == token.OPEN else text
        return "ccc"
