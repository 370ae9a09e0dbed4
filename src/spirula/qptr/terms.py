"""Writing IR as Python expressions. Only trivial operations are folded: the optimizer runs afterwards."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate_scalars import evaluate_scalar
from spirula.ir.floats import bits_of
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Decoration, Label, Location, Node, Region, Type

_UNFUSED: Final = (Decoration(Kind.NoContraction),)
_ZERO_IS_NEUTRAL: Final = frozenset(
    (op.IAdd, op.ISub, op.BitwiseOr, op.BitwiseXor, op.ShiftLeftLogical, op.ShiftRightLogical, op.ShiftRightArithmetic)
)
_KEEPS_LOW_BITS: Final = frozenset((op.IAdd, op.ISub, op.IMul, op.BitwiseAnd, op.BitwiseOr, op.BitwiseXor))
_MAX_NARROWED: Final = 32


class Emitter:
    """Appends to `nodes`, which are those of `region`."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.region = Region(None)
        self.nodes: list[Node] = []
        self.location: Location | None = None
        self.count = 0
        # Whether a device may fuse and regroup the float operations that are made now.
        self.may_contract = False
        # Whether the functions that are made now may be the device's own, which are less accurate.
        self.may_approximate = False
        self.word = module.integer()
        self.pointer = module.type(op.TypeQPtr, [])

    def move_to(self, region: Region) -> None:
        self.region, self.nodes = region, region.nodes

    def place(self, node: Node) -> Node:
        node.region = self.region
        self.count += 1
        self.nodes.append(node)
        return node

    def emit(self, opcode: int, type: Type, args: list[Node], literals: tuple[int, ...] = ()) -> Term:
        node = self.place(Node(opcode, type, args, literals))
        node.location = self.location
        return Term(self, node)

    def constant(self, type: Type, value: int | float) -> Term:
        bits = bits_of(float(value), type.width) if type.op == op.TypeFloat else int(value)
        return Term(self, self.module.constant(type, bits))

    def uint(self, value: int) -> Term:
        return Term(self, self.module.constant(self.word, value))

    def _construct(self, opcode: int, args: list[Node]) -> Construct:
        construct = Construct(opcode, self.module.void, args)
        construct.location = self.location
        self.place(construct)
        return construct

    def _jump(self, target: Label, values: list[Term]) -> None:
        self.region.end_with(self.module.jump(target, [value.node for value in values]))

    def _resume(self, region: Region, nodes: list[Node], construct: Construct, like: list[Term]) -> list[Term]:
        self.region, self.nodes = region, nodes
        return [Term(self, construct.add_result(value.type), value.is_signed) for value in like]

    def when(self, condition: Term, then: Callable[[], list[Term]], otherwise: Callable[[], list[Term]]) -> list[Term]:
        """The values that the arm which runs gives."""
        region, nodes = self.region, self.nodes
        choice = self._construct(op.If, [condition.node])
        values: list[Term] = []
        for arm in (then, otherwise):
            self.move_to(choice.add_region())
            values = arm()
            self._jump(choice.end, values)
        return self._resume(region, nodes, choice, values)

    def repeat(
        self, first: list[Term], goes_on: Callable[[list[Term]], Term], step: Callable[[list[Term]], list[Term]]
    ) -> list[Term]:
        """`while goes_on(values): values = step(values)`, giving the last values."""
        region, nodes = self.region, self.nodes
        loop = self._construct(op.Loop, [value.node for value in first])
        body, continuing = loop.add_region(), loop.add_region()
        values = [Term(self, body.add_parameter(value.type), value.is_signed) for value in first]
        self.move_to(body)
        test = self._construct(op.If, [goes_on(values).node])
        test.add_region().end_with(self.module.jump(test.end, []))
        test.add_region().end_with(self.module.jump(loop.end, list(body.parameters)))
        self._jump(continuing, step(values))
        self.move_to(continuing)
        self._jump(body, [Term(self, continuing.add_parameter(value.type)) for value in first])
        return self._resume(region, nodes, loop, first)


class Term:
    """A value with operators. Integers are unsigned unless `signed()` made the left operand otherwise."""

    def __init__(self, emitter: Emitter, node: Node, is_signed: bool = False) -> None:
        self.emitter: Emitter = emitter
        self.node: Node = node
        self.type: Type = node.type
        self.width: int = node.type.width
        self.is_float = node.type.op == op.TypeFloat
        self.is_signed = is_signed

    def nodes(self) -> list[Node]:
        return [self.node]

    def signed(self, is_signed: bool = True) -> Term:
        return Term(self.emitter, self.node, is_signed)

    def like(self, value: Term | int | float) -> Term:
        """A Python number as a constant of this type."""
        if isinstance(value, Term):
            return value
        constant = self.emitter.constant(self.type, value)
        constant.is_signed = self.is_signed
        return constant

    def apply(self, opcode: int, *others: Term | int | float) -> Term:
        """An operation whose result has this type."""
        result = self.emitter.emit(opcode, self.type, [self.node] + [self.like(other).node for other in others])
        result.is_signed = self.is_signed
        return result

    def binary(self, opcode: int, other: Term | int | float, type: Type) -> Term:
        emitter, left, right = self.emitter, self.node, self.like(other).node
        if not self.is_float:
            known = _folded(emitter.module, opcode, type, left, right)
            if known is not None:
                return Term(emitter, known, self.is_signed)
        result = emitter.emit(opcode, type, [left, right])
        result.is_signed = self.is_signed
        if result.is_float and not emitter.may_contract:
            result.node.decorations = _UNFUSED
        return result

    def _pick(self, for_float: int, for_signed: int, for_unsigned: int) -> int:
        return for_float if self.is_float else for_signed if self.is_signed else for_unsigned

    def __add__(self, other: Term | int | float) -> Term:
        return self.binary(op.FAdd if self.is_float else op.IAdd, other, self.type)

    def __sub__(self, other: Term | int | float) -> Term:
        return self.binary(op.FSub if self.is_float else op.ISub, other, self.type)

    def __mul__(self, other: Term | int | float) -> Term:
        return self.binary(op.FMul if self.is_float else op.IMul, other, self.type)

    def __truediv__(self, other: Term | int | float) -> Term:
        return self.binary(self._pick(op.FDiv, op.SDiv, op.UDiv), other, self.type)

    def __radd__(self, other: int | float) -> Term:
        return self + other

    def __rsub__(self, other: int | float) -> Term:
        return self.like(other) - self

    def __rmul__(self, other: int | float) -> Term:
        return self * other

    def __rtruediv__(self, other: int | float) -> Term:
        return self.like(other) / self

    def __mod__(self, other: Term | int) -> Term:
        # Vulkan leaves the remainder of negative numbers undefined.
        return self - self / other * other if self.is_signed else self.binary(op.UMod, other, self.type)

    def __neg__(self) -> Term:
        return self.apply(op.FNegate) if self.is_float else self.like(0) - self

    def __abs__(self) -> Term:
        return self.apply(op.GlslFAbs if self.is_float else op.GlslSAbs)

    def __and__(self, other: Term | int) -> Term:
        return self.binary(op.LogicalAnd if self.width == 1 else op.BitwiseAnd, other, self.type)

    def __or__(self, other: Term | int) -> Term:
        return self.binary(op.LogicalOr if self.width == 1 else op.BitwiseOr, other, self.type)

    def __xor__(self, other: Term | int) -> Term:
        return self.binary(op.LogicalNotEqual if self.width == 1 else op.BitwiseXor, other, self.type)

    def __invert__(self) -> Term:
        return self.apply(op.LogicalNot if self.width == 1 else op.Not)

    def __lshift__(self, other: Term | int) -> Term:
        return self.binary(op.ShiftLeftLogical, other, self.type)

    def __rshift__(self, other: Term | int) -> Term:
        return self.binary(op.ShiftRightArithmetic if self.is_signed else op.ShiftRightLogical, other, self.type)

    def test(self, opcode: int, other: Term | int | float) -> Term:
        return self.binary(opcode, other, self.emitter.module.boolean)

    def equals(self, other: Term | int | float) -> Term:
        return self.test(op.LogicalEqual if self.width == 1 else self._pick(op.FOrdEqual, op.IEqual, op.IEqual), other)

    def differs(self, other: Term | int | float) -> Term:
        if self.width == 1:
            return self.test(op.LogicalNotEqual, other)
        return self.test(op.FUnordNotEqual if self.is_float else op.INotEqual, other)

    def below(self, other: Term | int | float) -> Term:
        return self.test(self._pick(op.FOrdLessThan, op.SLessThan, op.ULessThan), other)

    def at_most(self, other: Term | int | float) -> Term:
        return self.test(self._pick(op.FOrdLessThanEqual, op.SLessThanEqual, op.ULessThanEqual), other)

    def above(self, other: Term | int | float) -> Term:
        return self.test(self._pick(op.FOrdGreaterThan, op.SGreaterThan, op.UGreaterThan), other)

    def at_least(self, other: Term | int | float) -> Term:
        return self.test(self._pick(op.FOrdGreaterThanEqual, op.SGreaterThanEqual, op.UGreaterThanEqual), other)

    def is_nan(self) -> Term:
        return self.emitter.emit(op.IsNan, self.emitter.module.boolean, [self.node])

    def minimum(self, other: Term | int | float) -> Term:
        return self.apply(self._pick(op.GlslNMin, op.GlslSMin, op.GlslUMin), other)

    def maximum(self, other: Term | int | float) -> Term:
        return self.apply(self._pick(op.GlslNMax, op.GlslSMax, op.GlslUMax), other)

    def where(self, condition: Term, instead: Term | int | float) -> Term:
        """This value, but `instead` if the condition holds."""
        chosen = self.like(instead).node
        if condition.node.bits >= 0 or chosen is self.node:
            return Term(self.emitter, chosen if condition.node.bits else self.node, self.is_signed)
        return self.emitter.emit(op.Select, self.type, [condition.node, chosen, self.node]).signed(self.is_signed)

    def to(self, type: Type) -> Term:
        """The same number in another type, cut or rounded. A float becomes a signed integer if it `is_signed`."""
        emitter = self.emitter
        if type is self.type:
            return self
        if self.width == 1:
            return emitter.constant(type, 0).where(self, 1)
        if type.op == op.TypeFloat:
            opcode = self._pick(op.FConvert, op.ConvertSToF, op.ConvertUToF)
        elif self.is_float:
            opcode = op.ConvertFToS if self.is_signed else op.ConvertFToU
        elif self.node.bits >= 0:
            is_negative = self.is_signed and self.node.bits >> self.width - 1 != 0
            return emitter.constant(type, self.node.bits - (int(is_negative) << self.width)).signed(self.is_signed)
        elif type.width == self.width:
            opcode = op.Bitcast
        elif type is emitter.word and self.width == 64:
            return _low_word(self, {}).signed(self.is_signed)
        else:
            opcode = op.SConvert if self.is_signed or type.signed else op.UConvert
        return emitter.emit(opcode, type, [self.node]).signed(self.is_signed)

    def resized(self, width: int) -> Term:
        return self.to(self.emitter.module.floating(width) if self.is_float else self.emitter.module.integer(width))

    def viewed_as(self, type: Type) -> Term:
        """The same bits in another type."""
        if type is self.type:
            return self
        if self.node.op == op.Constant and type.scalar is type:
            return Term(self.emitter, self.emitter.module.constant(type, self.node.bits))
        return self.emitter.emit(op.Bitcast, type, [self.node])

    def bits(self) -> Term:
        return self.viewed_as(self.emitter.module.integer(self.width)).signed(False)

    def part(self, index: int) -> Term:
        return self.emitter.emit(op.CompositeExtract, self.type.member(index), [self.node], (index,))


def _folded(module: Module, opcode: int, type: Type, left: Node, right: Node) -> Node | None:
    if left.op == op.Constant and right.op == op.Constant:
        bits = evaluate_scalar(opcode, type, left.type, left.bits, right.bits)
        return module.constant(type, bits) if bits >= 0 else None
    if right.bits == 0 and opcode in _ZERO_IS_NEUTRAL:
        return left
    if left.bits == 0 and (opcode == op.IAdd or opcode == op.BitwiseOr) and right.type is type:
        return right
    if (right.bits == 1 and opcode == op.IMul) or (right.bits == type.mask and opcode == op.BitwiseAnd):
        return left
    if (left.bits == 0 or right.bits == 0) and (opcode == op.IMul or opcode == op.BitwiseAnd):
        return module.constant(type, 0)
    return None


def _low_word(wide: Term, known: dict[Node, Term]) -> Term:
    """The low half of a 64-bit integer, by 32-bit arithmetic where it can be: indices then need no Int64."""
    emitter, node = wide.emitter, wide.node
    if node in known:
        return known[node]
    if node.op == op.Constant:
        return emitter.uint(node.bits)
    known[node] = wide
    args = [Term(emitter, arg) for arg in node.args] if len(known) < _MAX_NARROWED else []
    shift = args[1].node.bits if len(args) == 2 and all(arg.width == 64 for arg in args) else -1
    shifted = node.args[0].args if shift > 0 and node.args[0].op == op.ShiftLeftLogical else []
    if args and node.op in (op.UConvert, op.SConvert):
        low = args[0].signed(node.op == op.SConvert).to(emitter.word).signed(False)
    elif args and (node.op in _KEEPS_LOW_BITS or (node.op == op.ShiftLeftLogical and 0 <= shift < 32)):
        low = _low_word(args[0], known).binary(node.op, _low_word(args[1], known), emitter.word)
    elif node.op == op.ShiftRightArithmetic and shifted and shift <= shifted[1].bits < shift + 32 and shift <= 32:
        # LLVM's way to extend the sign of a low half.
        low = _low_word(Term(emitter, shifted[0]), known) << shifted[1].bits - shift
    else:
        low = emitter.emit(op.UConvert, emitter.word, [node])
    known[node] = low
    return low


def split_bits(value: Term, width: int) -> list[Term]:
    """A scalar's bits as integers of this width, lowest first."""
    bits = value.bits()
    return [(bits >> shift).resized(width) for shift in range(0, value.width, width)]


def join_bits(pieces: list[Term]) -> Term:
    """Scalars of one width as one integer, the first lowest."""
    width = pieces[0].width
    whole = pieces[0].bits().resized(width * len(pieces))
    for index in range(1, len(pieces)):
        whole = whole | pieces[index].bits().resized(whole.width) << index * width
    return whole
