"""Reads a SPIR-V binary into the IR: the module's layout and its module-level instructions."""

from __future__ import annotations

from spirula.errors import Error
from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Capability, StorageClass
from spirula.ir.generated_grammar import ENUMERATIONS, EXTENDED
from spirula.ir.grammar import STRING, name_of
from spirula.ir.module import EntryPoint, Module
from spirula.ir.nodes import WHOLE, Decoration, Function, Location, Node, Type
from spirula.ir.strings import text_of
from spirula.spirv.binary import decode_words, encode_words
from spirula.spirv.lower_function import FunctionReader
from spirula.spirv.operands import DECORATION, NewerThanGrammar
from spirula.spirv.reader import Reader

MAX_TYPE_NESTING: Final = 255
_HEADER_WORDS: Final = 5
_DECORATING: Final = (op.Decorate, op.DecorateId, op.DecorateString)
_DECORATING_MEMBERS: Final = (op.MemberDecorate, op.MemberDecorateString, op.MemberDecorateIdEXT)
_SOURCES: Final = (op.Source, op.SourceContinued, op.SourceExtension, op.ModuleProcessed)
# These make one instruction of several, or make the module's meaning conditional.
_NOT_MODELLED: Final = (
    op.TypeStructContinuedINTEL,
    op.ConstantCompositeContinuedINTEL,
    op.SpecConstantCompositeContinuedINTEL,
    op.ConditionalExtensionINTEL,
    op.ConditionalEntryPointINTEL,
    op.ConditionalCapabilityINTEL,
)
_DECLARING: Final = (
    "Type",
    "Constant",
    "SpecConstant",
    "Alias",
    "Asm",
    "Graph",
    "SamplerImageAddressingMode",
)


_SECTIONS: Final = {
    opcode: number
    for number, opcodes in enumerate(
        [
            [op.Capability, op.ConditionalCapabilityINTEL],
            [op.Extension, op.ConditionalExtensionINTEL],
            [op.ExtInstImport],
            [op.MemoryModel, op.SamplerImageAddressingModeNV],
            [op.EntryPoint, op.ConditionalEntryPointINTEL],
            [op.ExecutionMode, op.ExecutionModeId],
            [op.String, op.Source, op.SourceContinued, op.SourceExtension],
            [op.Name, op.MemberName],
            [op.ModuleProcessed],
            [*_DECORATING, *_DECORATING_MEMBERS, op.DecorationGroup, op.GroupDecorate, op.GroupMemberDecorate],
        ]
    )
    for opcode in opcodes
}


def section_of(opcode: int) -> int:
    """The rank, in a module's layout, of an instruction that comes before the functions."""
    return _SECTIONS.get(opcode, 10)


def lower(data: bytes) -> Module:
    """Raises `Error` for what cannot be read, or `NewerThanGrammar`. Types are checked by `ir.check`."""
    words, is_big_endian = decode_words(data)
    module = Module(words[1])
    module.generator = words[2]
    module.is_big_endian = is_big_endian
    ModuleReader(Reader(module, words, encode_words(words) if is_big_endian else data)).read()
    return module


@final
class ModuleReader:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.cursor = reader.cursor
        self.module = reader.module
        self.has_memory_model = False
        self.location: Location | None = None
        self.type_depths: dict[Node, int] = {}
        self.listed: set[Node] = set()
        # Instructions that may name what comes later, by the offset of the operands still to be read.
        self.statements: list[int] = []
        self.late_operands: list[tuple[int, Node]] = []
        self.late_decorations: list[tuple[int, int, Decoration]] = []
        self.forward_pointers: dict[int, Type] = {}

    def read(self) -> None:
        cursor, module = self.cursor, self.module
        starts = self.find_functions()
        at, section = _HEADER_WORDS, 0
        while at < (starts[0] if starts else len(cursor.words)):
            opcode = cursor.open(at)
            if opcode == op.GraphARM or opcode == op.GraphEntryPointARM:
                break
            if section_of(opcode) < section:
                raise cursor.fault("it stands after instructions that must follow it")
            self.declaration(opcode, module.globals)
            section = section_of(opcode)
            at = cursor.end
        if not self.has_memory_model:
            raise Error("the module has no OpMemoryModel; it may be cut off")
        if not _implies_a_kind(module.capabilities):
            raise Error("the module has neither the capability Shader nor Kernel")
        for number in self.forward_pointers:
            raise Error(f"the forward pointer with id {number} is never declared")
        for start in starts:
            cursor.open(start)
            returns = self.reader.type()
            module.functions.append(Function(returns))
            self.reader.define(cursor.id(), module.functions[-1])
        self.resolve_operands()
        functions = iter(module.functions)
        while at < len(cursor.words):
            opcode = cursor.open(at)
            if opcode == op.Function:
                FunctionReader(self.reader, next(functions)).read(self.location)
                self.location = None
            elif opcode == op.ExtInst or opcode == op.Line or opcode == op.NoLine or _is_graph(opcode):
                self.declaration(opcode, module.trailer)
            else:
                raise cursor.fault("it may not follow a function")
            at = cursor.end
        self.resolve_operands()
        self.resolve_statements()

    def find_functions(self) -> list[int]:
        """Also checks that the instructions tile the module, so that nothing later reads past its end."""
        words = self.cursor.words
        starts: list[int] = []
        at = _HEADER_WORDS
        while at < len(words):
            first = words[at]
            if first >> 16 == 0:
                raise Error("an instruction has a length of zero", place=f"word {at}")
            if at + (first >> 16) > len(words):
                raise Error("an instruction runs past the end; the module is cut off", place=f"word {at}")
            if first & 0xFFFF == op.Function:
                starts.append(at)
            elif first & 0xFFFF == op.Extension:
                self.cursor.open(at)
                self.module.extensions.append(self.cursor.text())
            at += first >> 16
        self.cursor.extensions = self.module.extensions
        return starts

    def declaration(self, opcode: int, section: list[Node]) -> None:
        cursor, reader, module = self.cursor, self.reader, self.module
        if opcode == op.Name:
            annotation = reader.annotation(cursor.id())
            annotation.name = cursor.text()
        elif opcode in _DECORATING or opcode in _DECORATING_MEMBERS:
            self.decoration(opcode)
        elif opcode == op.MemberName:
            annotation = reader.annotation(cursor.id())
            names = annotation.member_names = annotation.member_names or {}
            member = cursor.word()
            names[member] = cursor.text()
        elif opcode == op.Capability:
            module.require(reader.literals(opcode)[0])
        elif opcode == op.MemoryModel:
            module.addressing_model, module.memory_model = reader.literals(opcode)
            self.has_memory_model = True
        elif opcode == op.Extension or opcode == op.Nop:
            return
        elif opcode in _SOURCES or opcode in (op.EntryPoint, op.ExecutionMode, op.ExecutionModeId):
            self.statements.append(cursor.start)
            return
        elif opcode == op.Line or opcode == op.NoLine:
            self.location = Location(reader.line()) if opcode == op.Line else None
        elif opcode == op.DecorationGroup or opcode == op.GroupDecorate or opcode == op.GroupMemberDecorate:
            self.decoration_group(opcode)
        elif opcode == op.TypeForwardPointer:
            number = cursor.id()
            self.forward_pointers[number] = pointer = Type(op.TypePointer, [], (cursor.word(),))
            pointer.is_forward = True
            reader.define(number, pointer)
        elif opcode in _NOT_MODELLED:
            raise NewerThanGrammar(f"Op{name_of(opcode)} is not supported", place=f"word {cursor.start}")
        else:
            node = self.definition(opcode)
            if node not in self.listed:
                self.listed.add(node)
                section.append(node)
        cursor.finish()

    def decoration(self, opcode: int) -> None:
        cursor = self.cursor
        annotation = self.reader.annotation(cursor.id())
        member = cursor.word() if opcode in _DECORATING_MEMBERS else WHOLE
        if opcode == op.DecorateId or opcode == op.MemberDecorateIdEXT:
            decoration = Decoration(-1, (), member)
            self.late_decorations.append((cursor.start, cursor.at, decoration))
            cursor.rest()
        else:
            decoration = self.reader.decoration(member)
            if opcode == op.DecorateString or opcode == op.MemberDecorateString:
                if not any(parameter.form == STRING for parameter in DECORATION.parameters(decoration.kind) or []):
                    raise cursor.fault("the decoration takes no string")
        if decoration not in annotation.decorations:
            annotation.decorations += (decoration,)

    def decoration_group(self, opcode: int) -> None:
        cursor = self.cursor
        group = self.reader.annotation(cursor.id())
        group.is_used = True
        while cursor.at < cursor.end:
            annotation = self.reader.annotation(cursor.id())
            if opcode == op.GroupMemberDecorate:
                member = cursor.word()
                added = [Decoration(one.kind, one.literals, member) for one in group.decorations]
            else:
                added = [one for one in group.decorations if one not in annotation.decorations]
            annotation.decorations += tuple(added)

    def definition(self, opcode: int) -> Node:
        cursor, reader, module = self.cursor, self.reader, self.module
        signature = reader.signature(opcode)
        type = reader.type() if signature.has_type else module.void
        number = cursor.id() if signature.has_result else 0
        if opcode == op.ExtInst or opcode == op.ExtInstWithForwardRefsKHR or opcode == op.GraphEntryPointARM:
            node = Node(opcode, type, [])
            self.late_operands.append((cursor.start, node))
            cursor.rest()
        else:
            args: list[Node] = []
            literals: list[int] = []
            if opcode == op.SpecConstantOp:
                literals.append(cursor.word())
                signature = reader.signature(literals[0])
            cursor.split(signature.operands, args, literals)
            annotation = reader.annotations[number]
            decorations = () if annotation is None else annotation.decorations
            if not signature.has_type and name_of(opcode).startswith("Type"):
                return self.type(number, opcode, args, tuple(literals), decorations)
            node = self.value(opcode, type, args, tuple(literals), bool(decorations))
        if number:
            reader.define(number, node)
        return node

    def type(
        self,
        number: int,
        opcode: int,
        args: list[Node],
        literals: tuple[int, ...],
        decorations: tuple[Decoration, ...],
    ) -> Type:
        cursor = self.cursor
        parts = args if opcode == op.TypeStruct or opcode == op.TypeFunction else args[:1]
        if opcode != op.TypeTensorLayoutNV and opcode != op.TypeTensorViewNV:
            if not all(isinstance(part, Type) for part in parts):
                raise cursor.fault("an operand is not a type")
        if (opcode == op.TypeInt or opcode == op.TypeFloat) and not 1 <= literals[0] <= 4096:
            raise cursor.fault(f"a width of {literals[0]} bits")
        if (opcode == op.TypeVector or opcode == op.TypeMatrix) and not 1 <= literals[0] <= 4096:
            raise cursor.fault(f"{literals[0]} components")
        if number in self.forward_pointers and opcode in (op.TypePointer, op.TypeUntypedPointerKHR):
            type = self.forward_pointers.pop(number)
            type.op, type.args, type.literals = opcode, args, literals
            type.derive()
            return type
        if opcode == op.TypeStruct or opcode == op.TypeOpaque or any(one.kind < 0 for one in decorations):
            type = Type(opcode, args, literals)
        else:
            # Only arrays and pointers may be declared twice, to differ in their decorations.
            may_repeat = opcode in (op.TypeArray, op.TypeRuntimeArray, op.TypePointer, op.TypeUntypedPointerKHR)
            type = self.module.type(opcode, args, literals, decorations if may_repeat else ())
        depth = 1 + max([self.type_depths.get(part, 0) for part in parts], default=0)
        if depth > MAX_TYPE_NESTING:
            raise cursor.fault(f"types are nested more than {MAX_TYPE_NESTING} deep")
        self.type_depths[type] = 0 if type.is_pointer() else depth
        self.reader.define(number, type)
        return type

    def value(self, opcode: int, type: Type, args: list[Node], literals: tuple[int, ...], is_decorated: bool) -> Node:
        module = self.module
        if opcode == op.Constant or opcode == op.SpecConstant:
            if (type.op != op.TypeInt and type.op != op.TypeFloat) or len(literals) != (type.width + 31) // 32:
                raise self.cursor.fault("the value does not fit the type")
        if opcode == op.Constant:
            shared = module.constant(type, sum([word << 32 * index for index, word in enumerate(literals)]))
        elif opcode == op.ConstantTrue or opcode == op.ConstantFalse:
            if type is not module.boolean:
                raise self.cursor.fault("the type is not bool")
            shared = module.constant(type, int(opcode == op.ConstantTrue))
        elif opcode == op.ConstantComposite:
            shared = module.composite(type, args)
        elif opcode == op.ConstantNull:
            shared = module.null(type)
        elif opcode == op.Undef or opcode == op.String or opcode == op.ExtInstImport:
            shared = module.declare(opcode, type, args, literals)
            name = self.reader.set_name(shared) if opcode == op.ExtInstImport else None
            if name is not None and name not in EXTENDED and not name.startswith("NonSemantic."):
                raise self.cursor.unknown(f"instruction set '{name}'", -1)
        elif (
            opcode == op.Variable
            or opcode == op.UntypedVariableKHR
            or name_of(opcode).startswith(_DECLARING)
            or (_is_graph(opcode) and Capability.GraphARM in module.capabilities)
        ):
            if type.storage == StorageClass.Workgroup and args and args[-1].bits == 0:
                # Vulkan accepts only this spelling of zero here.
                args[-1] = module.declare(op.ConstantNull, args[-1].type, [])
            node = Node(opcode, type, args, literals)
            node.location = self.location
            return node
        else:
            raise self.cursor.fault("it may not stand outside a function")
        if not is_decorated:
            return shared
        own = Node(shared.op, type, shared.args, shared.literals)
        own.bits = shared.bits
        return own

    def resolve_operands(self) -> None:
        for start, node in self.late_operands:
            opcode = self.cursor.open(start)
            if opcode != op.GraphEntryPointARM:
                self.cursor.at += 2
            self.reader.operands(node)
        self.late_operands = []

    def resolve_statements(self) -> None:
        cursor, reader, module = self.cursor, self.reader, self.module
        for start, at, decoration in self.late_decorations:
            cursor.open(start)
            cursor.at = at
            read = reader.decoration(decoration.member)
            decoration.kind, decoration.literals, decoration.args = read.kind, read.literals, read.args
        for start in self.statements:
            node = Node(cursor.open(start), module.void, [])
            reader.operands(node)
            if node.op in _SOURCES:
                module.sources.append(node)
                continue
            function = node.args[0]
            if not isinstance(function, Function) or function.is_import:
                raise cursor.fault("the entry point is not a function")
            if node.op == op.EntryPoint:
                entry = EntryPoint(node.literals[0], function, text_of(node.literals[1:]), node.args[1:])
                module.entry_points.append(entry)
            else:
                module.modes.append(node)
        reader.check_annotations()
        if not module.entry_points and not module.trailer and Capability.Linkage not in module.capabilities:
            raise Error("the module has no entry point; it may be cut off")


def _implies_a_kind(capabilities: list[int]) -> bool:
    """Declaring a capability declares those that it depends on."""
    if Capability.Shader in capabilities or Capability.Kernel in capabilities:
        return True
    rows = ENUMERATIONS["Capability"][1]
    parents = {row[1]: row[4].split() for row in rows}
    names = [row[1] for row in rows if row[0] in capabilities]
    for name in names:
        names.extend([parent for parent in parents.get(name, []) if parent not in names])
    return "Shader" in names or "Kernel" in names


def _is_graph(opcode: int) -> bool:
    return op.GraphConstantARM <= opcode <= op.GraphEndARM or opcode == op.CompositeExtract
