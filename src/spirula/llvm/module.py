"""A module and its globals."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar, final

from spirula.llvm.layout import DataLayout
from spirula.llvm.metadata import Attribute, MetadataNode
from spirula.llvm.types import FunctionType, Type, Typed, Types
from spirula.llvm.values import Block, Global, Instruction, Parameter, Value


@final
class GlobalVariable(Global):
    """With no `initializer`, it is a declaration."""

    __match_args__: ClassVar = ("name", "value_type", "initializer", "is_constant")

    def __init__(
        self, name: str | int | None, value_type: Type, initializer: Value | None = None, is_constant: bool = False
    ) -> None:
        super().__init__(name, value_type)
        self.initializer = initializer
        self.is_constant = is_constant
        self.externally_initialized = False
        self.code_model: str | None = None
        self.sanitizers: tuple[str, ...] = ()


@final
class Alias(Global):
    __match_args__: ClassVar = ("name", "value_type", "aliasee")

    def __init__(self, name: str | int | None, value_type: Type, aliasee: Value) -> None:
        super().__init__(name, value_type)
        self.aliasee = aliasee


@final
class IFunc(Global):
    __match_args__: ClassVar = ("name", "value_type", "resolver")

    def __init__(self, name: str | int | None, value_type: Type, resolver: Value) -> None:
        super().__init__(name, value_type)
        self.resolver = resolver


@final
class Function(Global):
    """With no blocks, it is a declaration. One that `is_implicit` is an intrinsic that only its calls declare."""

    __match_args__: ClassVar = ("name", "parameters", "returns")

    def __init__(
        self, name: str | int | None, parameters: list[Parameter], returns: Type, variadic: bool = False
    ) -> None:
        super().__init__(name, FunctionType(returns, [parameter.type for parameter in parameters], variadic))
        self.parameters = parameters
        self.returns = returns
        self.variadic = variadic
        self.blocks: list[Block] = []
        self.is_implicit = False
        self.calling_convention = "ccc"
        self.return_attributes: tuple[Attribute, ...] = ()
        self.garbage_collector: str | None = None
        self.preferred_alignment: str | None = None
        self.prefix: Value | None = None
        self.prologue: Value | None = None
        self.personality: Value | None = None

    def get_type(self, types: Types) -> Type:
        return self.value_type

    @property
    def is_declaration(self) -> bool:
        return not self.blocks

    def instructions(self) -> list[Instruction]:
        return [instruction for block in self.blocks for instruction in block.instructions]

    def add_block(self, name: str | None = None) -> Block:
        self.blocks.append(Block(name))
        return self.blocks[-1]

    def replace_uses(self, replacements: Mapping[Value, Value]) -> None:
        for instruction in self.instructions():
            instruction.replace_operands(replacements)


@final
class Module:
    def __init__(self, source_filename: str | None = None, triple: str | None = None, data_layout: str = "") -> None:
        self.source_filename = source_filename
        self.triple = triple
        self.data_layout = DataLayout(data_layout)
        self.types = Types()
        self.assembly: list[str] = []
        # The selection kind of each comdat.
        self.comdats: dict[str, str] = {}
        self.globals: list[GlobalVariable] = []
        self.aliases: list[Alias] = []
        self.ifuncs: list[IFunc] = []
        # Definitions and declarations.
        self.functions: list[Function] = []
        self.named_metadata: dict[str, list[MetadataNode]] = {}
        # The lines of a ThinLTO summary, as text.
        self.summary: list[str] = []
        # Whether definitions of parameters and blocks show their numbers, which LLVM 8 and 9 cannot read.
        self.shows_numbers = True

    def type_of(self, typed: Typed) -> Type:
        return typed.get_type(self.types)

    def symbols(self) -> list[Global]:
        """Every global of any kind, in the order of the text."""
        return [*self.globals, *self.aliases, *self.ifuncs, *self.functions]

    def __getitem__(self, name: str | int) -> Global:
        for symbol in self.symbols():
            if symbol.name == name:
                return symbol
        raise KeyError(name)

    def __str__(self) -> str:
        from spirula.llvm.printer import print_module

        return print_module(self)

    def __reduce__(self) -> tuple[object, ...]:
        # Copying the objects one by one would recurse along every chain of operands.
        from spirula.llvm.reader import parse

        return parse, (str(self),)
