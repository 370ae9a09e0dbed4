"""Gives nodes their ids and encodes them. A module-level node is written when it is first needed."""

from __future__ import annotations

from spirula.errors import Error, InternalError
from spirula.hints import final
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.grammar import ID, STRING, extended_signature, name_of, signature_of
from spirula.ir.module import VERSION_1_4, Module, instruction_set_name
from spirula.ir.nodes import WHOLE, Decoration, Node, Type
from spirula.ir.strings import words_of
from spirula.spirv.binary import MAX_INSTRUCTION_WORDS
from spirula.spirv.operands import DECORATION, Joiner


def number_words(bits: int, type: Type) -> list[int]:
    """A signed integer narrower than a word is extended with its sign."""
    if type.width < 32:
        return [bits | (0xFFFFFFFF & ~type.mask) if type.signed and bits >> (type.width - 1) else bits]
    return [bits >> shift & 0xFFFFFFFF for shift in range(0, type.width, 32)]


def begin(words: list[int], opcode: int) -> int:
    words.append(opcode)
    return len(words) - 1


def end(words: list[int], start: int) -> None:
    count = len(words) - start
    if count > MAX_INSTRUCTION_WORDS:
        raise Error(f"Op{name_of(words[start])} would be longer than SPIR-V's limit of 65,535 words")
    words[start] = words[start] | count << 16


def put(words: list[int], opcode: int, operands: list[int]) -> None:
    start = begin(words, opcode)
    words.extend(operands)
    end(words, start)


@final
class Writer:
    """A node whose `note` is the writer has its id in `mark`, and may be used as it is."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.bound = 1
        self.imports: list[int] = []
        self.addressing: list[int] = []
        self.strings: list[int] = []
        self.names: list[int] = []
        self.annotations: list[int] = []
        self.declarations: list[int] = []
        self.joiner = Joiner()
        # Module-level nodes that have an id, and those of them whose declaration has been started.
        self.ids: dict[Node, int] = {}
        self.declared: set[Node] = set()
        # Those that have a place of their own further on, so that a use may come first.
        self.expected: set[Node] = set()
        self.late_pointers: list[Node] = []
        self.late_decorations: list[tuple[int, Decoration]] = []
        self.math_sets: dict[int, int] = {}

    def fresh_id(self) -> int:
        self.bound += 1
        return self.bound - 1

    def reserve(self, node: Node) -> None:
        if node not in self.ids:
            node.mark = self.ids[node] = self.fresh_id()

    def declare(self, root: Node) -> int:
        """Write the node after all that it depends on. Not recursive: constant expressions may be long chains."""
        if root in self.declared:
            return root.mark
        stack, self.late_pointers = [root], []
        while stack:
            node = stack[-1]
            if node not in self.declared:
                self.declared.add(node)
                self.reserve(node)
                if node.op != op.Function:
                    self.push_operands(node, stack)
                continue
            stack.pop()
            if node.op != op.Function and self.ids[node] > 0:
                self.write_declaration(node)
                self.ids[node] = -node.mark
            if not stack and self.late_pointers:
                stack.append(self.late_pointers.pop())
        return root.mark

    def push_operands(self, node: Node, stack: list[Node]) -> None:
        operands = [] if is_zero_vector(node) else list(node.args)
        for decoration in node.decorations:
            operands.extend(decoration.args if isinstance(node, Type) else ())
        if node.type is not node and node.op != op.String and node.op != op.ExtInstImport:
            operands.append(node.type)
        for arg in reversed(operands):
            is_forward = isinstance(node, Type) and isinstance(arg, Type) and arg.is_forward
            if is_forward and self.ids.get(arg, 1) > 0:
                if arg not in self.expected:
                    self.expected.add(arg)
                    self.reserve(arg)
                    put(self.declarations, op.TypeForwardPointer, [arg.mark, arg.literals[0]])
                    self.late_pointers.append(arg)
            elif debug.is_extended(arg) and arg in self.expected:
                self.reserve(arg)
            elif arg not in self.declared:
                stack.append(arg)

    def write_declaration(self, node: Node) -> None:
        opcode, words = node.op, self.declarations
        location = node.location
        if location is not None and location.line is not None and location.line.args[0] in self.declared:
            put(words, op.Line, [location.line.args[0].mark, *location.line.literals])
        if opcode == op.Constant and node.type.op == op.TypeBool:
            put(words, op.ConstantTrue if node.bits else op.ConstantFalse, [node.type.mark, node.mark])
        elif opcode == op.Constant:
            put(words, opcode, [node.type.mark, node.mark] + number_words(node.bits, node.type))
        elif is_zero_vector(node):
            put(words, op.ConstantNull, [node.type.mark, node.mark])
        elif opcode == op.SamplerImageAddressingModeNV:
            self.encode(node, self.addressing)
        else:
            if isinstance(node, Type) and node.is_forward and node not in self.expected:
                # Without this, spirv-val holds the pointer to the rules for 8- and 16-bit numbers in its pointee.
                put(words, op.TypeForwardPointer, [node.mark, node.literals[0]])
            section = self.strings if opcode == op.String else self.imports if opcode == op.ExtInstImport else words
            self.encode(node, section)
        self.annotate(node)
        # Functions note each use of a variable, for the entry points' lists.
        node.note = None if opcode == op.Variable or opcode == op.UntypedVariableKHR else self

    def encode(self, node: Node, words: list[int]) -> None:
        """Append the instruction. The node, its type and its operands must have their ids."""
        opcode = node.op
        start = begin(words, opcode)
        signature = signature_of(opcode)
        is_other_set = debug.is_marker(opcode) or debug.is_extended(node)
        if is_other_set:
            signature = extended_signature(instruction_set_name(node), node.literals[0])
        if signature is None:
            raise InternalError(f"{name_of(opcode)} has no form in SPIR-V")
        if signature.has_type:
            words.append(node.type.mark)
        if signature.has_result:
            words.append(node.mark)
        if is_other_set:
            words[start] = op.ExtInst if opcode >= op.OWN_BASE else opcode
            words.append(node.args[0].mark)
            words.append(node.literals[0])
            self.joiner.load(node.args, node.literals, 1, 1)
        elif opcode == op.SpecConstantOp:
            words.append(node.literals[0])
            signature = signature_of(node.literals[0]) or signature
            self.joiner.load(node.args, node.literals, 0, 1)
        else:
            if opcode >= op.GLSL_BASE:
                base = op.OPENCL_BASE if opcode >= op.OPENCL_BASE else op.GLSL_BASE
                words[start] = op.ExtInst
                words.append(self.math_set(base))
                words.append(opcode - base)
            if not node.literals:
                for arg in node.args:
                    words.append(arg.mark)
                end(words, start)
                return
            self.joiner.load(node.args, node.literals, 0, 0)
        self.joiner.join(signature.operands, words)
        end(words, start)

    def math_set(self, base: int) -> int:
        if base not in self.math_sets:
            name = "OpenCL.std" if base == op.OPENCL_BASE else "GLSL.std.450"
            self.math_sets[base] = self.declare(self.module.instruction_set(name))
        return self.math_sets[base]

    def annotate(self, node: Node) -> None:
        if node.name is not None:
            put(self.names, op.Name, [node.mark, *words_of(node.name)])
        if isinstance(node, Type):
            for member, name in node.member_names.items():
                put(self.names, op.MemberName, [node.mark, member, *words_of(name)])
        for decoration in node.decorations:
            if decoration.args:
                self.late_decorations.append((node.mark, decoration))
            else:
                self.decorate(node.mark, decoration)

    def decorate(self, target: int, decoration: Decoration) -> None:
        words, is_whole = self.annotations, decoration.member == WHOLE
        opcode = op.Decorate if is_whole else op.MemberDecorate
        parameters = DECORATION.parameters(decoration.kind) or []
        if any(parameter.form == ID for parameter in parameters):
            opcode = op.DecorateId if is_whole else op.MemberDecorateIdEXT
        elif parameters and all(parameter.form == STRING for parameter in parameters) and self.has_decorate_string():
            opcode = op.DecorateString if is_whole else op.MemberDecorateString
        start = begin(words, opcode)
        words.append(target)
        if not is_whole:
            words.append(decoration.member)
        words.append(decoration.kind)
        self.joiner.load(list(decoration.args), decoration.literals, 0, 0)
        self.joiner.join(parameters, words)
        end(words, start)

    def has_decorate_string(self) -> bool:
        extensions = self.module.extensions
        is_extended = "SPV_GOOGLE_decorate_string" in extensions or "SPV_GOOGLE_hlsl_functionality1" in extensions
        return is_extended or self.module.version >= VERSION_1_4

    def write_late_decorations(self) -> None:
        for target, decoration in self.late_decorations:
            for arg in decoration.args:
                self.declare(arg)
            self.decorate(target, decoration)


def is_zero_vector(node: Node) -> bool:
    """Whether it is written as a null constant, which does not use its parts."""
    return node.op == op.ConstantComposite and node.bits == 0 and not node.decorations
