"""What reading a module's declarations and reading its functions share: ids, annotations and operands."""

from __future__ import annotations

from spirula.errors import Error
from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.grammar import Signature, extended_set, extended_signature, signature_of
from spirula.ir.module import Module
from spirula.ir.nodes import WHOLE, Decoration, Node, Type
from spirula.ir.strings import text_of
from spirula.spirv.operands import DECORATION, Cursor


@final
class Annotation:
    """What the module says about an id before it defines it."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.name: str | None = None
        self.member_names: dict[int, str] | None = None
        self.decorations: tuple[Decoration, ...] = ()
        self.is_used = False


@final
class Reader:
    def __init__(self, module: Module, words: list[int], data: bytes) -> None:
        self.module = module
        self.cursor = Cursor(words, data)
        self.annotations: list[Annotation | None] = [None] * words[3]
        self.all_annotations: list[Annotation] = []
        # Equal decorations are one object, so that tuples of them compare quickly.
        self.decorations: dict[tuple[int, tuple[int, ...]], Decoration] = {}
        self.set_names: dict[Node, str] = {}

    def annotation(self, number: int) -> Annotation:
        found = self.annotations[number]
        if found is None:
            found = self.annotations[number] = Annotation(number)
            self.all_annotations.append(found)
        return found

    def check_annotations(self) -> None:
        for annotation in self.all_annotations:
            if not annotation.is_used:
                raise Error(f"id {annotation.number} is named or decorated but never defined")

    def define(self, number: int, node: Node) -> None:
        if self.cursor.nodes[number] is not None:
            raise self.cursor.fault(f"id {number} is defined twice")
        self.cursor.nodes[number] = node
        annotation = self.annotations[number]
        if annotation is not None:
            annotation.is_used = True
            if node.name is None:
                node.name = annotation.name
            if annotation.decorations:
                node.decorations = annotation.decorations
                self.check_decorations(node)
            if annotation.member_names is not None:
                if node.op != op.TypeStruct:
                    raise self.cursor.fault("it has member names, but is no struct")
                node.type.member_names = annotation.member_names

    def check_decorations(self, node: Node) -> None:
        for decoration in node.decorations:
            kind, is_whole = decoration.kind, decoration.member == WHOLE
            if (kind == Kind.Block or kind == Kind.BufferBlock or not is_whole) and node.op != op.TypeStruct:
                raise self.cursor.fault("it has a decoration that only a struct may have")
            is_variable = node.op == op.Variable or node.op == op.UntypedVariableKHR or node.op == op.Parameter
            if (
                (kind == Kind.Binding or kind == Kind.DescriptorSet or kind == Kind.Location)
                and is_whole
                and not is_variable
            ):
                raise self.cursor.fault("it has a decoration that only a variable may have")

    def type(self) -> Type:
        node = self.cursor.node()
        if not isinstance(node, Type):
            raise self.cursor.fault("the result type is not a type")
        return node

    def signature(self, opcode: int) -> Signature:
        signature = signature_of(opcode) if opcode < op.GLSL_BASE else None
        if signature is None:
            raise self.cursor.unknown("opcode", opcode)
        return signature

    def literals(self, opcode: int) -> list[int]:
        literals: list[int] = []
        self.cursor.split(self.signature(opcode).operands, [], literals)
        return literals

    def line(self) -> Node:
        line = Node(op.Line, self.module.void, [])
        self.operands(line)
        if line.args[0].op != op.String:
            raise self.cursor.fault("the file is not a string")
        return line

    def decoration(self, member: int) -> Decoration:
        cursor = self.cursor
        key = (member, tuple(cursor.words[cursor.at : cursor.end]))
        found = self.decorations.get(key)
        if found is None:
            args: list[Node] = []
            literals: list[int] = []
            cursor.split([DECORATION], args, literals)
            cursor.finish()
            found = self.decorations[key] = Decoration(literals[0], tuple(literals[1:]), member, tuple(args))
        cursor.at = cursor.end
        return found

    def operands(self, node: Node) -> None:
        """Read all that follows the result. An operation of a mathematical set gets its own opcode."""
        cursor = self.cursor
        literals: list[int] = []
        if node.op == op.ExtInst or node.op == op.ExtInstWithForwardRefsKHR:
            imported, number = cursor.node(), cursor.word()
            name = self.set_name(imported)
            signature = extended_signature(name, number)
            if signature is None:
                raise cursor.unknown(f"instruction of {name}", number)
            if name == "GLSL.std.450" or name == "OpenCL.std":
                node.op = number + (op.OPENCL_BASE if name == "OpenCL.std" else op.GLSL_BASE)
            else:
                node.args.append(imported)
                literals.append(number)
        else:
            signature = self.signature(node.op)
        cursor.split(signature.operands, node.args, literals)
        cursor.finish()
        if literals:
            node.literals = tuple(literals)

    def set_name(self, imported: Node) -> str:
        name = self.set_names.get(imported)
        if name is None:
            if imported.op != op.ExtInstImport:
                raise self.cursor.fault("the instruction set is not an OpExtInstImport")
            name = text_of(imported.literals)
            name = self.set_names[imported] = extended_set(name) or name
        return name
