"""The data of the IR: structured SSA in SPIR-V's vocabulary.

A function is a region: a list of nodes and one exit. `If`, `Switch`, `Loop` and `Scope` are constructs, which own
regions. An `Exit` jumps to a label of an enclosing construct and gives that label's parameters their values.

A value is visible after its definition, in its own region and those nested in it, and nowhere else: what leaves a
construct is one of its results. So there are no phis, use lists or dominator trees to keep up.
"""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op

# SPIR-V's own limit on nested control flow. Walks recurse on nesting and on nothing else.
MAX_NESTING: Final = 1023
NOT_CONSTANT: Final = -1
WHOLE: Final = -1


@final
class Decoration:
    """A decoration of a node, or of one member of a struct type. Immutable."""

    def __init__(
        self, kind: int, literals: tuple[int, ...] = (), member: int = WHOLE, args: tuple[Node, ...] = ()
    ) -> None:
        self.kind = kind
        self.literals = literals
        self.member = member
        self.args = args

    def key(self) -> tuple[int, int, tuple[int, ...], tuple[Node, ...]]:
        return (self.member, self.kind, self.literals, self.args)


@final
class Location:
    """Where a node came from. Immutable, and shared by neighbours.

    `line` is an OpLine, `debug_line` a DebugLine and `scope` a DebugScope. None of them stands in a region.
    """

    def __init__(self, line: Node | None, debug_line: Node | None = None, scope: Node | None = None) -> None:
        self.line = line
        self.debug_line = debug_line
        self.scope = scope


class Node:
    """An operation and the value that it gives, or a module-level declaration.

    `args` are the id operands and `literals` the other words, each in SPIR-V's order. Types, functions and strings
    are nodes too, so any id operand is one. A node with no result has the type void.
    """

    def __init__(self, opcode: int, type: Type, args: list[Node], literals: tuple[int, ...] = ()) -> None:
        self.op = opcode
        self.type = type
        self.args = args
        self.literals = literals
        # The bit pattern of a scalar constant, or of each lane of a constant vector whose lanes are equal.
        self.bits = NOT_CONSTANT
        self.decorations: tuple[Decoration, ...] = ()
        self.name: str | None = None
        self.location: Location | None = None
        # The region in which the value is visible; None at module level.
        self.region: Region | None = None
        # Scratch fields. They belong to the walk that is running, which must not trust what it finds in
        # them, except that `copy` is always None at module level.
        self.copy: Node | None = None
        self.mark = 0
        self.note: object = None

    def decoration(self, kind: int, member: int = WHOLE) -> Decoration | None:
        for decoration in self.decorations:
            if decoration.kind == kind and decoration.member == member:
                return decoration
        return None

    def decorate(self, kind: int, literals: tuple[int, ...] = (), member: int = WHOLE) -> None:
        """Add a decoration, in place of any earlier one of its kind."""
        self.undecorate(kind, member)
        self.decorations += (Decoration(kind, literals, member),)

    def undecorate(self, kind: int, member: int = WHOLE) -> None:
        self.decorations = tuple([old for old in self.decorations if old.kind != kind or old.member != member])

    def is_constant(self) -> bool:
        """Whether the value is known now. Specialization constants are not."""
        return self.op == op.Constant or self.op == op.ConstantComposite or self.op == op.ConstantNull


@final
class Type(Node):
    """A type. Structs and forward-declared pointers are nominal; the rest are interned, so `is` compares them."""

    def __init__(self, opcode: int, args: list[Node], literals: tuple[int, ...] = ()) -> None:
        super().__init__(opcode, self, args, literals)
        # The component, column, element or pointee type; the type itself where there is none.
        self.element: Type = self
        # The type of one lane of a vector or matrix; the type itself for any other.
        self.scalar: Type = self
        # The number of components, columns, elements or members; 0 where it is not known now.
        self.count = 0
        # Of `scalar`: the number of bits (1 for bool; 0 if it is no number), and all of them set.
        self.width = 0
        self.mask = 0
        self.signed = False
        # The storage class of a pointer.
        self.storage = -1
        self.is_forward = False
        self.member_names: dict[int, str] = {}
        self.derive()

    def derive(self) -> None:
        """Fill in the fields that follow from the operands."""
        opcode = self.op
        if opcode == op.TypeStruct:
            self.count = len(self.args)
        elif self.args and opcode != op.TypeFunction:
            self.element = self.args[0].type
        if opcode == op.TypeBool:
            self.width = 1
        elif opcode == op.TypeInt or opcode == op.TypeFloat:
            self.width = self.literals[0]
            self.signed = opcode == op.TypeInt and self.literals[1] != 0
        elif opcode == op.TypeVector or opcode == op.TypeMatrix:
            self.count = self.literals[0]
            self.scalar = self.element.scalar
            self.width = self.scalar.width
            self.signed = self.scalar.signed
        elif opcode == op.TypeArray:
            self.count = max(self.args[1].bits, 0)
        elif opcode == op.TypePointer or opcode == op.TypeUntypedPointerKHR:
            self.storage = self.literals[0]
        self.mask = (1 << self.width) - 1

    def member(self, index: int) -> Type:
        """The type of part `index` of any composite."""
        return self.args[index].type if self.op == op.TypeStruct else self.element

    def is_pointer(self) -> bool:
        return self.storage >= 0

    def is_handle(self) -> bool:
        """Whether it is an image or sampler, whose values SPIR-V ties to one block."""
        return op.TypeImage <= self.op <= op.TypeSampledImage


class Label:
    """A place that exits jump to. Its parameters are `Parameter` nodes."""

    def __init__(self, owner: Construct | None) -> None:
        self.owner = owner
        self.parameters: list[Node] = []
        # Scratch, as on a node.
        self.exits: list[Exit] = []
        self.mark = 0
        self.note: object = None


@final
class Region(Label):
    """Nodes that run in order, then one exit. `owner` is None for the body of a function."""

    def __init__(self, owner: Construct | None) -> None:
        super().__init__(owner)
        self.nodes: list[Node] = []
        self._exit: Exit | None = None
        # The selector values that enter this case of a `Switch`.
        self.cases: list[int] = []
        self.is_default = False
        # Scratch: whether the running walk is inside, and how deep that is.
        self.is_open = False
        self.depth = 0

    @property
    def exit(self) -> Exit:
        assert self._exit is not None, "the region is still being built"
        return self._exit

    def has_exit(self) -> bool:
        return self._exit is not None

    def cut_exit(self) -> None:
        self._exit = None

    def parent(self) -> Region | None:
        return None if self.owner is None else self.owner.region

    def end_with(self, exit: Exit) -> None:
        exit.region = self
        self._exit = exit

    def append(self, node: Node) -> Node:
        node.region = self
        self.nodes.append(node)
        return node

    def insert(self, index: int, node: Node) -> Node:
        node.region = self
        self.nodes.insert(index, node)
        return node

    def adopt(self, nodes: list[Node], index: int) -> None:
        """Insert nodes that stood in another region."""
        for node in nodes:
            node.region = self
            if isinstance(node, Construct):
                for result in node.end.parameters:
                    result.region = self
        self.nodes[index:index] = nodes

    def add_parameter(self, type: Type) -> Node:
        parameter = Node(op.Parameter, type, [])
        parameter.region = self
        self.parameters.append(parameter)
        return parameter


@final
class Exit(Node):
    """The end of a region.

    With the opcode `Exit` it jumps to `target`, and `args` are the values of the target's parameters. Otherwise it has
    no target and leaves the function: `Return` (with the value, if any), `Unreachable`, `Kill` and SPIR-V's other
    terminators, or `Trap`, which ends the invocation with the error code `literals[0]`.
    """

    def __init__(self, opcode: int, void: Type, args: list[Node], target: Label | None = None) -> None:
        super().__init__(opcode, void, args)
        self.target = target


@final
class Construct(Node):
    """Control flow. An exit to `end` goes on after the construct, and gives `end.parameters`: its results.

    - `If`: `args` is the condition, and `regions` the true and the false arm. `literals` is the selection control,
      then any branch weights.
    - `Switch`: `args` is the selector, then a first value for each parameter of each region, in order. One region is
      the default. A region may exit to the next one, which is a fall-through; only such targets have parameters.
    - `Loop`: `regions` are the body and the continuing part. `args` are the first values of the body's parameters.
      The body exits to the continuing part, and only that exits to the body. The continuing part sees the body's
      parameters but none of its nodes. `literals` is the loop control with its operands.
    - `Scope`: one region, which runs once.

    Invocations that part inside a construct meet again at its end, and at a loop's continuing part.
    """

    def __init__(self, opcode: int, void: Type, args: list[Node], literals: tuple[int, ...] = (0,)) -> None:
        super().__init__(opcode, void, args, literals)
        self.regions: list[Region] = []
        self.end = Label(self)

    def add_region(self) -> Region:
        region = Region(self)
        self.regions.append(region)
        return region

    def add_result(self, type: Type) -> Node:
        """The construct must know its region already."""
        result = Node(op.Parameter, type, [])
        result.region = self.region
        self.end.parameters.append(result)
        return result

    def first_value_index(self, region: Region) -> int:
        """Where in `args` the first values of the region's parameters start; -1 if only exits give them."""
        if self.op == op.Loop:
            return 0 if region is self.regions[0] else -1
        index = 1
        for earlier in self.regions:
            if earlier is region:
                break
            index += len(earlier.parameters)
        return index


@final
class Function(Node):
    """A function. `type` is what it returns, and `literals[0]` its function control.

    Its parameters are those of `body`. An import has an `Unreachable` body. `variables` are its `Variable` nodes,
    whose `region` is the body although they do not stand in it.
    """

    def __init__(self, returns: Type, control: int = 0) -> None:
        super().__init__(op.Function, returns, [], (control,))
        self.body = Region(None)
        self.variables: list[Node] = []
        self.is_import = False

    def add_variable(self, pointer: Type, initializer: Node | None = None) -> Node:
        variable = Node(op.Variable, pointer, [] if initializer is None else [initializer], (pointer.storage,))
        variable.region = self.body
        self.variables.append(variable)
        return variable

    def regions(self) -> list[Region]:
        """Every region, each before those nested in it."""
        found = [self.body]
        for region in found:
            for node in region.nodes:
                if isinstance(node, Construct):
                    found.extend(node.regions)
        return found

    def gather_exits(self) -> list[Region]:
        """Fill in the `exits` of every label. Gives `regions()`."""
        regions = self.regions()
        for region in regions:
            region.exits = []
            if region.owner is not None:
                region.owner.end.exits = []
        for region in regions:
            target = region.exit.target
            if target is not None:
                target.exits.append(region.exit)
        return regions

    def nodes(self) -> list[Node]:
        """Every node and exit of every region."""
        found: list[Node] = []
        for region in self.regions():
            found.extend(region.nodes)
            found.append(region.exit)
        return found
