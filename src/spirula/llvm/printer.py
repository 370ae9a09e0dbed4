"""The model as text that LLVM reads back. Numbered values, metadata and attribute groups get fresh numbers."""

from __future__ import annotations

from collections.abc import Iterable

from spirula.llvm import constants as c
from spirula.llvm import instructions as i
from spirula.llvm import terminators as t
from spirula.llvm.floats import spell_float
from spirula.llvm.metadata import Attribute, MetadataNode
from spirula.llvm.module import Alias, Function, GlobalVariable, IFunc, Module
from spirula.llvm.spelling import quote, spell_metadata_name, spell_name
from spirula.llvm.types import VOID, ArrayType, FloatType, IntegerType, PointerType, StructType, spell_members
from spirula.llvm.values import (
    Block,
    Constant,
    Global,
    GlobalReference,
    InlineAssembly,
    Instruction,
    MetadataOperand,
    Parameter,
    Terminator,
    Value,
)

INLINE_NODES = ("DIExpression", "DIArgList")


def print_module(module: Module) -> str:
    return ModulePrinter(module).text()


def describe(value: Value) -> str:
    """An instruction or operand by itself, with the names and numbers that it was read with."""
    printer = InstructionPrinter()
    return printer.instruction(value) if isinstance(value, Instruction) else printer.typed(value)


def words(*parts: object) -> str:
    return " ".join([str(part) for part in parts if part])


def spell_integer(value: int, width: int) -> str:
    # Python refuses to write long decimal numbers.
    return str(value) if value.bit_length() < 2000 else f"u0x{value % (1 << width):X}"


def address_space(value: Value) -> int:
    return value.type.address_space if isinstance(value.type, PointerType) else 0


class InstructionPrinter:
    def __init__(self) -> None:
        self.names: dict[Value | Global, str] = {}
        self.node_numbers: dict[MetadataNode, int] = {}
        self.nodes: list[MetadataNode] = []
        self.groups: dict[tuple[Attribute, ...], int] = {}
        self.program_address_space = 0

    def name(self, named: Value | Global) -> str:
        if named in self.names:
            return self.names[named]
        return ("@" if isinstance(named, Global) else "%") + ("?" if named.name is None else spell_name(named.name))

    def typed(self, value: Value) -> str:
        return f"{value.type.spelling} {self.names.get(value) or self.value(value)}"

    def typed_list(self, values: Iterable[Value]) -> str:
        return ", ".join([self.typed(value) for value in values])

    def value(self, value: Value) -> str:
        if isinstance(value, Constant):
            return self.constant(value)
        if isinstance(value, MetadataOperand):
            return self.metadata(value.content)
        if isinstance(value, InlineAssembly):
            return words("asm", *value.flags, f"{quote(value.assembly)}, {quote(value.constraints)}")
        return self.name(value)

    def constant(self, value: Constant) -> str:
        type = value.type
        match value:
            case c.Integer():
                if isinstance(type, IntegerType) and type.width == 1:
                    return "true" if value.value else "false"
                return spell_integer(value.value, value.width)
            case GlobalReference():
                return self.name(value.target)
            case c.KeywordConstant():
                return value.keyword
            case c.Float() if isinstance(type, FloatType):
                return spell_float(type.spelling, type.width, value.bits)
            case c.Bytes():
                return "c" + quote(value.data)
            case c.Aggregate():
                body = self.typed_list(value.elements)
                if isinstance(type, StructType):
                    return f"<{{ {body} }}>" if type.packed else f"{{ {body} }}"
                return f"[{body}]" if isinstance(type, ArrayType) else f"<{body}>"
            case c.Splat():
                return f"splat ({self.typed(value.element)})"
            case c.BlockAddress():
                return f"blockaddress({self.value(value.function)}, {self.name(value.block)})"
            case c.WrappedGlobal():
                return f"{value.wrapper} {self.value(value.value)}"
            case c.SignedPointer():
                return f"ptrauth ({self.typed_list(value.arguments)})"
            case c.ConstantExpression(operation):
                return f"{self.head(operation)} ({self.operation(operation, True)})"
        raise TypeError(f"cannot print a {value.__class__.__name__} of type {type}")

    def metadata(self, item: object, string_prefix: str = "!") -> str:
        if isinstance(item, MetadataNode):
            if item.kind in INLINE_NODES and not item.distinct:
                return self.node_body(item)
            if item not in self.node_numbers:
                self.node_numbers[item] = len(self.nodes)
                self.nodes.append(item)
            return f"!{self.node_numbers[item]}"
        if isinstance(item, str):
            return string_prefix + quote(item)
        if isinstance(item, Value):
            return self.typed(item)
        if isinstance(item, list):
            return "{" + ", ".join(map(self.metadata, item)) + "}"
        if item is None or isinstance(item, bool):
            return "null" if item is None else str(item).lower()
        return spell_integer(item, item.bit_length() + 1) if isinstance(item, int) else str(item)

    def node_body(self, node: MetadataNode) -> str:
        parts = [self.metadata(element) for element in node.elements]
        for name, field in node.fields.items():
            # These fields take any metadata, so a string there has its `!`.
            prefix = "!" if name == "extraData" or (name, node.kind) == ("value", "DITemplateValueParameter") else ""
            parts.append(f"{name}: {self.metadata(field, prefix)}")
        body = f"!{node.kind}({', '.join(parts)})" if node.kind else f"!{{{', '.join(parts)}}}"
        return "distinct " + body if node.distinct else body

    def attachments(self, attached: Iterable[tuple[str, MetadataNode]]) -> list[str]:
        return [f"!{spell_metadata_name(kind)} {self.metadata(node)}" for kind, node in attached]

    def group(self, attributes: tuple[Attribute, ...]) -> str:
        return words(*attributes)

    def head(self, instruction: Instruction) -> str:
        if isinstance(instruction, i.Comparison):
            return words(instruction.opcode, *instruction.flags, instruction.predicate)
        if isinstance(instruction, (i.Load, i.Store)) and instruction.ordering:
            return words(instruction.opcode, "atomic", *instruction.flags)
        if isinstance(instruction, i.Call) and instruction.tail:
            return words(instruction.tail, "call", *instruction.flags)
        return words(instruction.opcode, *instruction.flags) if instruction.flags else instruction.opcode

    def instruction(self, instruction: Instruction) -> str:
        body = (
            self.terminator(instruction) if isinstance(instruction, Terminator) else self.operation(instruction, False)
        )
        text = f"{self.head(instruction)} {body}" if body else self.head(instruction)
        if instruction.type != VOID:
            text = f"{self.name(instruction)} = {text}"
        return ", ".join([text, *self.attachments(instruction.metadata.items())]) if instruction.metadata else text

    def operation(self, operation: Instruction, is_constant: bool) -> str:
        """What follows the opcode and flags."""
        match operation:
            case i.Load() | i.Store() | i.AtomicRMW() | i.CmpXchg() | i.Fence():
                return self.access(operation)
            case i.GetElementPtr():
                indices = [self.typed(index) for index in operation.indices]
                if operation.in_range_index is not None:
                    indices[operation.in_range_index] = "inrange " + indices[operation.in_range_index]
                return ", ".join([operation.source_type.spelling, self.typed(operation.pointer), *indices])
            case i.Call():
                return self.call(operation)
            case i.BinaryOperation() | i.Comparison() if not is_constant:
                return f"{self.typed(operation.left)}, {self.value(operation.right)}"
            case i.Cast():
                return f"{self.typed(operation.value)} to {operation.type}"
            case i.Phi():
                pairs = [f"[ {self.value(value)}, {self.name(block)} ]" for value, block in operation.incoming]
                return words(operation.type, ", ".join(pairs))
            case i.Alloca():
                parts = [operation.allocated_type.spelling, *map(self.typed, operation.operands)]
                parts += [f"align {operation.alignment}"] if operation.alignment else []
                return ", ".join(
                    parts + ([f"addrspace({address_space(operation)})"] if address_space(operation) else [])
                )
            case i.ExtractValue() | i.InsertValue():
                return ", ".join([self.typed_list(operation.operands), *map(str, operation.indices)])
            case i.VAArg():
                return f"{self.typed(operation.arguments)}, {operation.type}"
            case i.LandingPad():
                clauses = [f"{kind} {self.typed(value)}" for kind, value in operation.clauses]
                return words(operation.type, operation.cleanup and "cleanup", *clauses)
            case i.FuncletPad():
                return f"within {self.value(operation.parent)} [{self.typed_list(operation.arguments)}]"
        return self.typed_list(operation.operands)

    def access(self, access: i.Load | i.Store | i.AtomicRMW | i.CmpXchg | i.Fence) -> str:
        text = self.typed_list(access.operands)
        if isinstance(access, i.Load):
            text = f"{access.type.spelling}, {text}"
        elif isinstance(access, i.AtomicRMW):
            text = f"{access.operation} {text}"
        if access.ordering:
            scope = access.sync_scope and f"syncscope({quote(access.sync_scope)})"
            text = words(text, scope, access.ordering, isinstance(access, i.CmpXchg) and access.failure_ordering)
        return text if isinstance(access, i.Fence) or not access.alignment else f"{text}, align {access.alignment}"

    def stated_space(self, space: int) -> str:
        return f"addrspace({space})" if space or self.program_address_space else ""

    def call(self, call: i.Call | t.Invoke | t.CallBr) -> str:
        details = call.details
        attributes = details.argument_attributes + [()] * len(call.arguments)
        arguments = [
            words(value.type, *own, self.value(value)) for value, own in zip(call.arguments, attributes, strict=False)
        ]
        signature = details.function_type
        bundles = ", ".join([f"{quote(tag)}({self.typed_list(values)})" for tag, values in call.bundles])
        return words(
            details.calling_convention != "ccc" and details.calling_convention,
            *details.return_attributes,
            self.stated_space(address_space(call.callee)),
            signature if signature.variadic else signature.returns,
            f"{self.value(call.callee)}({', '.join(arguments + ['...'] * details.forwards_variadic)})",
            self.group(details.attributes),
            bundles and f"[ {bundles} ]",
        )

    def unwind(self, target: Block | None) -> str:
        return "unwind to caller" if target is None else f"unwind {self.typed(target)}"

    def terminator(self, last: Terminator) -> str:
        match last:
            case t.Ret(None):
                return "void"
            case t.Switch():
                cases = "".join([f"\n    {self.typed_list(case)}" for case in last.cases])
                return f"{self.typed(last.value)}, {self.typed(last.default)} [{cases}\n  ]"
            case t.IndirectBr():
                return f"{self.typed(last.address)}, [{self.typed_list(last.targets)}]"
            case t.Invoke():
                return f"{self.call(last)} to {self.typed(last.normal)} {self.unwind(last.unwind)}"
            case t.CallBr():
                return f"{self.call(last)} to {self.typed(last.normal)} [{self.typed_list(last.indirect)}]"
            case t.CleanupRet():
                return f"from {self.value(last.pad)} {self.unwind(last.unwind)}"
            case t.CatchRet():
                return f"from {self.value(last.pad)} to {self.typed(last.target)}"
            case t.CatchSwitch():
                return f"within {self.value(last.parent)} [{self.typed_list(last.handlers)}] {self.unwind(last.unwind)}"
        return self.typed_list(last.operands)


class ModulePrinter(InstructionPrinter):
    def __init__(self, module: Module) -> None:
        super().__init__()
        self.module = module
        self.program_address_space = module.data_layout.program_address_space
        self.give_names("@", module.symbols())
        for function in module.functions:
            values: list[Value] = list(function.parameters)
            for block in function.blocks:
                values += [block, *[found for found in block.instructions if found.type != VOID]]
            self.give_names("%", values)

    def give_names(self, sigil: str, scope: Iterable[Value | Global]) -> None:
        """A name that is taken gives way to a number."""
        taken: set[str] = set()
        number = 0
        for named in scope:
            if isinstance(named.name, str) and named.name and named.name not in taken:
                taken.add(named.name)
                self.names[named] = sigil + spell_name(named.name)
            else:
                self.names[named] = f"{sigil}{number}"
                number += 1

    def group(self, attributes: tuple[Attribute, ...]) -> str:
        return f"#{self.groups.setdefault(attributes, len(self.groups))}" if attributes else ""

    def text(self) -> str:
        module = self.module
        header = {
            "source_filename": module.source_filename,
            "target datalayout": module.data_layout.text or None,
            "target triple": module.triple,
        }
        sections = [
            [f"{key} = {quote(value)}" for key, value in header.items() if value is not None],
            [f"module asm {quote(line)}" for line in module.assembly],
            [self.struct(struct) for struct in sorted(module.types.named.values(), key=_struct_order)],
            [f"${spell_name(name)} = comdat {kind}" for name, kind in module.comdats.items()],
            [self.variable(variable) for variable in module.globals],
            [self.indirect(alias, "alias", alias.aliasee) for alias in module.aliases],
            [self.indirect(ifunc, "ifunc", ifunc.resolver) for ifunc in module.ifuncs],
            *[self.function(function) for function in module.functions if not function.is_implicit],
            [f"attributes #{number} = {{ {words(*map(_in_group, group))} }}" for group, number in self.groups.items()],
            [
                f"!{spell_metadata_name(name)} = !{{{', '.join(map(self.metadata, nodes))}}}"
                for name, nodes in module.named_metadata.items()
            ],
            # Printing a node adds those that it names to the list.
            [f"!{number} = {self.node_body(node)}" for number, node in enumerate(self.nodes)],
            module.summary,
        ]
        return "\n".join(["\n".join(lines) + "\n" for lines in sections if lines])

    def struct(self, struct: StructType) -> str:
        return f"{struct} = type {'opaque' if struct.opaque else spell_members(struct.members, struct.packed)}"

    def qualifiers(self, symbol: Global) -> str:
        is_declared_variable = isinstance(symbol, GlobalVariable) and symbol.initializer is None
        linkage = symbol.linkage if symbol.linkage != "external" or is_declared_variable else ""
        return words(linkage, symbol.preemption, symbol.visibility, symbol.dll_storage, symbol.thread_local)

    def placement(self, symbol: Global) -> list[str]:
        strings = {"section": symbol.section, "partition": symbol.partition}
        parts = [f"{key} {quote(value)}" for key, value in strings.items() if value is not None]
        parts += [f"comdat(${spell_name(symbol.comdat)})"] if symbol.comdat is not None else []
        return parts + ([f"align {symbol.alignment}"] if symbol.alignment else [])

    def variable(self, variable: GlobalVariable) -> str:
        head = words(
            f"{self.name(variable)} =",
            self.qualifiers(variable),
            variable.unnamed_address,
            variable.address_space and f"addrspace({variable.address_space})",
            variable.externally_initialized and "externally_initialized",
            "constant" if variable.is_constant else "global",
            variable.value_type if variable.initializer is None else self.typed(variable.initializer),
        )
        parts = [head, *self.placement(variable), *variable.sanitizers]
        parts += [f"code_model {quote(variable.code_model)}"] if variable.code_model else []
        return words(", ".join(parts + self.attachments(variable.metadata)), self.group(variable.attributes))

    def indirect(self, symbol: Alias | IFunc, kind: str, target: Value) -> str:
        head = words(f"{self.name(symbol)} =", self.qualifiers(symbol), symbol.unnamed_address, kind, symbol.value_type)
        # LLVM wants no type before these expressions.
        is_bare = isinstance(target, c.ConstantExpression) and isinstance(
            target.operation, (i.BitCast, i.GetElementPtr, i.AddrSpaceCast, i.IntToPtr)
        )
        spelled = self.value(target) if is_bare else self.typed(target)
        return ", ".join([head, spelled, *self.placement(symbol), *self.attachments(symbol.metadata)])

    def is_shown(self, defined: Value) -> bool:
        return self.module.shows_numbers or not self.name(defined)[1:].isdecimal()

    def parameter(self, parameter: Parameter, has_body: bool) -> str:
        is_named = self.is_shown(parameter) if has_body else isinstance(parameter.name, str)
        return words(parameter.type, *parameter.attributes, is_named and self.name(parameter))

    def function(self, function: Function) -> list[str]:
        parameters = [self.parameter(parameter, bool(function.blocks)) for parameter in function.parameters]
        data = {"prefix": function.prefix, "prologue": function.prologue, "personality": function.personality}
        head = words(
            self.qualifiers(function),
            function.calling_convention != "ccc" and function.calling_convention,
            *function.return_attributes,
            function.returns,
            f"{self.name(function)}({', '.join(parameters + ['...'] * function.variadic)})",
            function.unnamed_address,
            self.stated_space(function.address_space),
            self.group(function.attributes),
            *self.placement(function),
            function.preferred_alignment and f"prefalign({function.preferred_alignment})",
            function.garbage_collector is not None and f"gc {quote(function.garbage_collector)}",
            *[f"{key} {self.typed(value)}" for key, value in data.items() if value is not None],
        )
        if not function.blocks:
            return [words("declare", *self.attachments(function.metadata), head)]
        lines = [words("define", head, *self.attachments(function.metadata), "{")]
        for block in function.blocks:
            if block is not function.blocks[0]:
                lines.append(f"\n{'' if self.is_shown(block) else '; <label>:'}{self.name(block)[1:]}:")
            elif not self.name(block)[1:].isdecimal():
                lines.append(f"{self.name(block)[1:]}:")
            for instruction in block.instructions:
                for record in instruction.debug_records:
                    lines.append(f"    #{record.kind}({', '.join(map(self.metadata, record.arguments))})")
                lines.append("  " + self.instruction(instruction))
        return lines + ["}"]


def _struct_order(struct: StructType) -> int:
    """Numbered structs must come in order."""
    return struct.name if isinstance(struct.name, int) else 1 << 64


def _in_group(attribute: Attribute) -> str:
    has_equals = attribute.name in ("align", "alignstack") and not attribute.is_string
    return f"{attribute.name}={attribute.value}" if has_equals else str(attribute)
