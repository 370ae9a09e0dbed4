"""The simplifying builder: every value of an optimized function is made here.

`make` folds constants, applies the rules, and reuses an equal value, in that order. A node's operands are
simplified before it is, so one try is enough. Each step is constant time.
"""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.effects import EFFECTS, PURE
from spirula.ir.evaluate import Value, constant_of, evaluate, is_exact, value_of
from spirula.ir.evaluate_scalars import evaluate_scalar
from spirula.ir.floats import is_nan
from spirula.ir.generated_enums import Capability, FPFastMathMode, StorageClass
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.module import VERSION_1_4, Module
from spirula.ir.nodes import Construct, Decoration, Location, Node, Region, Type
from spirula.opt import options
from spirula.opt.bits import deduce
from spirula.opt.composites import simplify_composite
from spirula.opt.generated_rules import apply_rules
from spirula.opt.operators import ANY_SIGNEDNESS, COMMUTATIVE, MIRRORED

_KEY_MASK: Final = (1 << 52) - 1


def is_visible(node: Node) -> bool:
    region = node.region
    return region is None or region.is_open


@final
class Builder:
    """Appends to `region`. The regions around it are open, and each knows its depth.

    A construct joins its region's list only when it is finished, so what is appended there meanwhile runs before it.
    """

    def __init__(self, module: Module, abilities: int, region: Region) -> None:
        self.module = module
        self.abilities = abilities
        self.region = region
        self.location: Location | None = None
        self.values: dict[int, Node] = {}
        # The region around each open loop, outermost first.
        self.around_loops: list[Region] = []
        # Moves are written into the regions' lists later, since doing each at once would be quadratic.
        self.untidy: dict[Region, None] = {}
        self.moved_before: dict[Node, list[Node]] = {}
        self.newest: Node | None = None
        self.capabilities = module.capabilities if module.is_shader() else None

    def emit(self, opcode: int, type: Type, args: list[Node], literals: tuple[int, ...]) -> Node:
        """Append the node as it is."""
        node = Node(opcode, type, args, literals)
        node.region = self.region
        self.region.nodes.append(node)
        node.location = self.location
        self.newest = node
        return node

    def derive(self, opcode: int, type: Type, args: list[Node]) -> Node:
        return self.make(opcode, type, args, (), ())

    def extract(self, whole: Node, index: int) -> Node:
        return self.make(op.CompositeExtract, whole.type.member(index), [whole], (index,), ())

    def cast(self, value: Node, type: Type) -> Node:
        return value if value.type is type else self.derive(op.Bitcast, type, [value])

    def select(self, condition: Node, chosen: Node, other: Node) -> Node:
        type = chosen.type
        if type.op == op.TypeVector and self.module.version < VERSION_1_4:
            lanes = self.module.vector(self.module.boolean, type.count)
            condition = self.derive(op.CompositeConstruct, lanes, [condition] * type.count)
        return self.derive(op.Select, type, [condition, chosen, other])

    def is_storage_only(self, type: Type) -> bool:
        """Whether the module may load, store and convert this narrow type, but have no constants or sums of it."""
        if type.width >= 32 or type.width <= 1 or self.capabilities is None:
            return False
        if type.scalar.op == op.TypeFloat:
            return len(type.scalar.literals) == 1 and Capability.Float16 not in self.capabilities
        return (Capability.Int8 if type.width == 8 else Capability.Int16) not in self.capabilities

    def is_plain(self, node: Node) -> bool:
        """Whether a rule may look through the node."""
        return not node.decorations or _are_hints(node.decorations, False)

    def is_sole_use(self, node: Node) -> bool:
        """Whether the node is likely to die if the one being made does not use it. `mark` estimates its uses."""
        return node.mark <= 1 and self.abilities & options.REGROUP != 0

    def make(
        self, opcode: int, type: Type, args: list[Node], literals: tuple[int, ...], decorations: tuple[Decoration, ...]
    ) -> Node:
        """The value of an operation that neither reads nor writes. May change `args`."""
        allowed = self.abilities
        if decorations:
            allowed = _allowed_under(decorations, allowed)
        if allowed & options.FOLD and args and args[0].region is None and args[-1].region is None:
            folded = self.fold(opcode, type, args, literals, allowed)
            if folded is not None:
                return folded
        if allowed & options.ALGEBRA:
            opcode = self.normalize(opcode, type, args)
        if allowed & (options.ALGEBRA | options.SHIFTS):
            before = self.newest
            # The rules know nothing of cooperative matrices and vectors.
            simpler = apply_rules(self, opcode, type, args, allowed) if type.width or opcode == op.Select else None
            if simpler is None and allowed & options.ALGEBRA:
                simpler = simplify_composite(self, opcode, type, args, literals)
            if simpler is not None:
                if decorations and simpler is self.newest and simpler is not before:
                    simpler.decorations = tuple([one for one in decorations if _are_hints((one,), False)])
                return simpler
        return self.number(opcode, type, args, literals, decorations)

    def fold(self, opcode: int, type: Type, args: list[Node], literals: tuple[int, ...], allowed: int) -> Node | None:
        first = args[0]
        if self.is_storage_only(type):
            return None
        is_float = type.scalar.op == op.TypeFloat or first.type.scalar.op == op.TypeFloat
        is_moving = op.VectorExtractDynamic <= opcode <= op.Transpose or opcode == op.Bitcast or opcode == op.Select
        if not is_exact(opcode) and not allowed & options.APPROXIMATE:
            return None
        if is_float and not is_moving and not allowed & options.PLAIN_FLOATS:
            return None
        if opcode == op.CompositeExtract or opcode == op.CompositeConstruct or opcode == op.CopyObject:
            # These pick constants out or put them together without spelling out a large table.
            return simplify_composite(self, opcode, type, args, literals)
        if first.op == op.Constant and args[-1].op == op.Constant and len(args) <= 2 and not is_float and not literals:
            if type.scalar is type and type.width:
                bits = evaluate_scalar(opcode, type, first.type, first.bits, args[-1].bits)
                return self.module.constant(type, bits) if bits >= 0 else None
        operands: list[Value] = []
        for arg in args:
            operand = value_of(arg) if arg.is_constant() else None
            if operand is None:
                return None
            operands.append(operand)
        value = evaluate(opcode, type, [arg.type for arg in args], operands, literals)
        # Which NaN an operation gives is the device's choice.
        if value is None or (not is_moving and _has_nan(type, value)):
            return None
        return constant_of(self.module, type, value)

    def normalize(self, opcode: int, type: Type, args: list[Node]) -> int:
        """Give equal operations one spelling. Gives the opcode."""
        if MIRRORED[opcode]:
            opcode = MIRRORED[opcode]
            args.reverse()
        elif COMMUTATIVE[opcode] and args[0].is_constant():
            args.reverse()
        if ANY_SIGNEDNESS[opcode] and type.width:
            for index in range(len(args)):
                args[index] = without_sign_change(args[index])
            if len(args) == 2 and args[1].bits >= 0:
                wanted = args[0].type if type.width == 1 else type
                if args[1].type is not wanted and args[1].type.width == wanted.width:
                    args[1] = self.module.constant(wanted, args[1].bits)
        return opcode

    def number(
        self, opcode: int, type: Type, args: list[Node], literals: tuple[int, ...], decorations: tuple[Decoration, ...]
    ) -> Node:
        """An equal node if there is one that can serve here, and otherwise a new one."""
        abilities = self.abilities
        key = -1
        if abilities & (options.NUMBER | options.NUMBER_NEARBY):
            key = _key_of(opcode, type, args, literals)
            while True:
                found = self.values.get(key)
                if found is None:
                    break
                if _is_equal(found, opcode, type, args, literals, decorations):
                    if self.can_reuse(found):
                        return found
                    break
                key += 1
        known = None
        if type.op == op.TypeInt and abilities & options.ALGEBRA and args and not decorations:
            known = deduce(opcode, type, args)
            if known is not None and known.possible == known.ones and not self.is_storage_only(type):
                return self.module.constant(type, known.ones)
        node = self.emit(opcode, type, args, literals)
        node.decorations = decorations
        node.note = known
        if key >= 0:
            self.values[key] = node
        if abilities & options.HOIST_INVARIANTS:
            self.hoist_invariant(node)
        return node

    def can_reuse(self, node: Node) -> bool:
        home = node.region
        assert home is not None
        if not self.abilities & options.NUMBER:
            return home is self.region
        if home.is_open:
            return True
        if not self.abilities & options.HOIST or not is_speculable(node):
            return False
        construct, outer = home.owner, home.parent()
        while outer is not None and not outer.is_open:
            construct, outer = outer.owner, outer.parent()
        if construct is None or outer is None or not _are_visible_in(node.args, outer):
            return False
        node.region = outer
        self.moved_before.setdefault(construct, []).append(node)
        self.untidy[home] = self.untidy[outer] = None
        return True

    def hoist_invariant(self, node: Node) -> None:
        for outer in self.around_loops:
            if _are_visible_in(node.args, outer) and is_speculable(node):
                outer.append(self.region.nodes.pop())
                return

    def remove(self, node: Node) -> None:
        """Take an unused node out of the open region."""
        node.region = None
        self.untidy[self.region] = None

    def tidy(self, region: Region) -> None:
        """Bring the region's list up to date with the moves. Do this before reading the list."""
        if region in self.untidy:
            del self.untidy[region]
            nodes: list[Node] = []
            for node in region.nodes:
                if node in self.moved_before:
                    nodes.extend([moved for moved in self.moved_before.pop(node) if moved.region is region])
                if node.region is region:
                    nodes.append(node)
            region.nodes = nodes

    def absorb(self, region: Region) -> None:
        """Move a finished region's nodes to the end of the open one."""
        self.tidy(region)
        self.region.adopt(region.nodes, len(self.region.nodes))
        region.nodes = []

    def abandon(self, construct: Construct) -> None:
        """The construct will not be placed: keep what was moved out of it."""
        self.region.nodes.extend(self.moved_before.pop(construct, []))

    def finish(self) -> None:
        for region in list(self.untidy):
            self.tidy(region)


def without_sign_change(node: Node) -> Node:
    """The operand of a bitcast that only changes an integer's signedness; otherwise the node itself."""
    if node.op == op.Bitcast and not node.decorations:
        before = node.args[0].type
        if before.scalar.op == op.TypeInt and before.width == node.type.width and node.type.scalar.op == op.TypeInt:
            return node.args[0]
    return node


def is_speculable(node: Node) -> bool:
    """Whether the node may run where the program would not have run it."""
    opcode, type = node.op, node.type
    if node.decorations and not _are_hints(node.decorations, True):
        return False
    if opcode == op.AccessChain or opcode == op.InBoundsAccessChain:
        # An index into an array of resources must be uniform, which it may be only inside its branch.
        base = node.args[0].type
        is_resource = base.storage <= StorageClass.Uniform or base.storage == StorageClass.StorageBuffer
        is_array = base.element.op == op.TypeArray or base.element.op == op.TypeRuntimeArray
        return not (is_resource and is_array and node.args[0].op == op.Variable)
    # Cooperative matrices and opaque types have rules of their own about where they are used.
    if not type.width and type.op != op.TypeStruct and type.op != op.TypeArray:
        return False
    if opcode == op.Load:
        return not node.literals and _is_always_readable(node.args[0])
    if op.UDiv <= opcode <= op.SMod and opcode != op.FDiv:
        return 0 < node.args[1].bits < type.mask
    return EFFECTS[opcode] == PURE


def _is_always_readable(pointer: Node) -> bool:
    storage = pointer.type.storage
    if pointer.op == op.AccessChain:
        if any(index.bits < 0 for index in pointer.args[1:]):
            return False
        pointer = pointer.args[0]
    if pointer.op != op.Variable:
        return False
    return storage == StorageClass.PushConstant or (storage == StorageClass.Input and pointer.type.element.width > 0)


def _are_visible_in(args: list[Node], region: Region) -> bool:
    for arg in args:
        home = arg.region
        if home is not None and not (home.is_open and home.depth <= region.depth):
            return False
    return True


def _are_hints(decorations: tuple[Decoration, ...], with_float_modes: bool) -> bool:
    for decoration in decorations:
        is_float_mode = decoration.kind == Kind.NoContraction or decoration.kind == Kind.FPFastMathMode
        if decoration.kind != Kind.RelaxedPrecision and not (with_float_modes and is_float_mode):
            return False
    return True


def _allowed_under(decorations: tuple[Decoration, ...], allowed: int) -> int:
    for decoration in decorations:
        kind = decoration.kind
        if kind == Kind.FPFastMathMode:
            # Regrouping would also change the operands, which this decoration does not speak for.
            allowed = allowed & ~options.FAST_MATH | assumptions_of(decoration.literals[0]) & ~options.REASSOCIATE
        elif kind == Kind.NoContraction:
            return allowed & ~(options.FAST_MATH | options.ALGEBRA)
        elif kind == Kind.NonUniform:
            return allowed & options.FOLD
        elif kind != Kind.RelaxedPrecision and kind != Kind.NoSignedWrap and kind != Kind.NoUnsignedWrap:
            return 0
    return allowed


def assumptions_of(mode: int) -> int:
    """The abilities that a mask of FPFastMathMode grants."""
    if mode & FPFastMathMode.Fast:
        return options.FAST_MATH
    allowed = options.NO_NANS if mode & FPFastMathMode.NotNaN else 0
    allowed |= options.NO_INFINITIES if mode & FPFastMathMode.NotInf else 0
    allowed |= options.NO_SIGNED_ZEROS if mode & FPFastMathMode.NSZ else 0
    allowed |= options.RECIPROCALS if mode & FPFastMathMode.AllowRecip else 0
    return allowed | (options.REASSOCIATE if mode & FPFastMathMode.AllowTransform else 0)


def _has_nan(type: Type, value: Value) -> bool:
    if isinstance(value, int):
        return type.op == op.TypeFloat and is_nan(value, type.width)
    return any(_has_nan(type.member(index), part) for index, part in enumerate(value))


def _key_of(opcode: int, type: Type, args: list[Node], literals: tuple[int, ...]) -> int:
    """Addresses only pick the slot; equality is tested in full, so the result does not depend on them."""
    # Shifts, since compiled code multiplies large integers slowly.
    key = (opcode << 30) + id(type)
    if COMMUTATIVE[opcode]:
        return (key + (((id(args[0]) + id(args[1])) & _KEY_MASK) << 3)) & _KEY_MASK
    for arg in args:
        key = ((key << 7) - key + id(arg)) & _KEY_MASK
    for literal in literals:
        key = ((key << 7) - key + (literal << 3)) & _KEY_MASK
    return key


def _is_equal(
    node: Node,
    opcode: int,
    type: Type,
    args: list[Node],
    literals: tuple[int, ...],
    decorations: tuple[Decoration, ...],
) -> bool:
    own = node.args
    if node.op != opcode or node.type is not type or len(own) != len(args):
        return False
    if not (COMMUTATIVE[opcode] and own[0] is args[1] and own[1] is args[0]):
        for index in range(len(args)):
            if own[index] is not args[index]:
                return False
    if node.literals is not literals and node.literals != literals:
        return False
    return node.decorations is decorations or node.decorations == decorations
