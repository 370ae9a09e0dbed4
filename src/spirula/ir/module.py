"""A module: its declarations, and the tables that intern its types and constants."""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import AddressingModel, Capability, MemoryModel
from spirula.ir.nodes import Decoration, Exit, Function, Label, Node, Region, Type
from spirula.ir.strings import text_of, words_of

VERSION_1_3: Final = 0x10300
VERSION_1_4: Final = 0x10400


@final
class EntryPoint:
    """`interface` may miss variables that the function uses: the SPIR-V writer adds those."""

    def __init__(self, model: int, function: Function, name: str, interface: list[Node]) -> None:
        self.model = model
        self.function = function
        self.name = name
        self.interface = interface


@final
class Module:
    def __init__(self, version: int = VERSION_1_3) -> None:
        self.version = version
        self.generator = 0
        self.is_big_endian = False
        self.capabilities: list[int] = []
        self.extensions: list[str] = []
        self.addressing_model: int = AddressingModel.Logical
        self.memory_model: int = MemoryModel.GLSL450
        self.entry_points: list[EntryPoint] = []
        # ExecutionMode and ExecutionModeId nodes: `args[0]` is the function and `literals[0]` the mode.
        self.modes: list[Node] = []
        # Source, SourceContinued, SourceExtension and ModuleProcessed nodes.
        self.sources: list[Node] = []
        # Declarations that are written even if unused. Whatever is used is written without being listed.
        self.globals: list[Node] = []
        self.functions: list[Function] = []
        # What follows the functions: the graphs of SPV_ARM_graph, carried through in order.
        self.trailer: list[Node] = []
        # What `spirula.qptr` knows of nodes. The printer shows these; a pass that copies a node drops them.
        self.attributes: dict[Node, tuple[object, ...]] = {}
        # The bodies of a `Template`. They are optimized already, and outlive the sweep that replaces them.
        self.lent_bodies: set[Region] = set()
        self._interned: dict[object, Node] = {}
        self._scalars: dict[Type, dict[int, Node]] = {}
        self.void = self.type(op.TypeVoid, [])
        self.boolean = self.type(op.TypeBool, [])
        self.false = self.constant(self.boolean, 0)
        self.true = self.constant(self.boolean, 1)

    def is_shader(self) -> bool:
        """Whether control flow must be structured. OpenCL's flavour of SPIR-V is the other kind."""
        return self.memory_model != MemoryModel.OpenCL or Capability.Shader in self.capabilities

    def require(self, capability: int, extension: str = "") -> None:
        if capability not in self.capabilities:
            self.capabilities.append(capability)
        if extension and extension not in self.extensions:
            self.extensions.append(extension)

    def type(
        self,
        opcode: int,
        args: list[Node],
        literals: tuple[int, ...] = (),
        decorations: tuple[Decoration, ...] = (),
    ) -> Type:
        key = (opcode, tuple(args), literals, tuple([decoration.key() for decoration in decorations]))
        found = self._interned.get(key)
        if found is None:
            found = self._interned[key] = Type(opcode, args, literals)
            found.decorations = decorations
        return found.type

    def integer(self, width: int = 32, signed: bool = False) -> Type:
        return self.type(op.TypeInt, [], (width, int(signed)))

    def floating(self, width: int = 32) -> Type:
        return self.type(op.TypeFloat, [], (width,))

    def vector(self, component: Type, count: int) -> Type:
        return self.type(op.TypeVector, [component], (count,))

    def shaped_like(self, shape: Type, scalar: Type) -> Type:
        """`scalar`, or a vector of it if `shape` is a vector."""
        return self.vector(scalar, shape.count) if shape.op == op.TypeVector else scalar

    def array(self, element: Type, count: int, decorations: tuple[Decoration, ...] = ()) -> Type:
        return self.type(op.TypeArray, [element, self.uint(count)], (), decorations)

    def pointer(self, storage: int, pointee: Type) -> Type:
        return self.type(op.TypePointer, [pointee], (storage,))

    def constant(self, type: Type, bits: int) -> Node:
        """The scalar with these bits, cut to its width, or the vector with it in every lane."""
        bits &= type.mask
        known = self._scalars.get(type)
        if known is None:
            known = self._scalars[type] = {}
        found = known.get(bits)
        if found is None:
            if type.scalar is type:
                found = Node(op.Constant, type, [])
                found.bits = bits
            else:
                found = self.composite(type, [self.constant(type.element, bits)] * type.count)
            known[bits] = found
        return found

    def uint(self, value: int) -> Node:
        return self.constant(self.integer(), value)

    def composite(self, type: Type, parts: list[Node]) -> Node:
        """A constant made of constants."""
        found = self.declare(op.ConstantComposite, type, parts)
        if type.op == op.TypeVector and parts and all(part.bits == parts[0].bits for part in parts):
            found.bits = parts[0].bits
        return found

    def null(self, type: Type) -> Node:
        if type.width and type.op != op.TypeMatrix:
            return self.constant(type, 0)
        return self.declare(op.ConstantNull, type, [])

    def undefined(self, type: Type) -> Node:
        return self.declare(op.Undef, type, [])

    def string(self, text: str) -> Node:
        return self.declare(op.String, self.void, [], words_of(text))

    def instruction_set(self, name: str) -> Node:
        return self.declare(op.ExtInstImport, self.void, [], words_of(name))

    def declare(self, opcode: int, type: Type, args: list[Node], literals: tuple[int, ...] = ()) -> Node:
        """The one module-level node with these operands. It must not be changed afterwards."""
        key = (opcode, type, tuple(args), literals)
        found = self._interned.get(key)
        if found is None:
            found = self._interned[key] = Node(opcode, type, args, literals)
        return found

    def add_variable(self, pointer: Type, initializer: Node | None = None) -> Node:
        variable = Node(op.Variable, pointer, [] if initializer is None else [initializer], (pointer.storage,))
        self.globals.append(variable)
        return variable

    def variables(self) -> list[Node]:
        return [node for node in self.globals if node.op == op.Variable or node.op == op.UntypedVariableKHR]

    def jump(self, target: Label, values: list[Node]) -> Exit:
        return Exit(op.Exit, self.void, values, target)

    def unreachable(self) -> Exit:
        return Exit(op.Unreachable, self.void, [])


def instruction_set_name(node: Node) -> str:
    """The set of an extended instruction that has no opcode of its own."""
    return text_of(node.args[0].literals)
