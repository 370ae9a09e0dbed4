"""Where each pointer may point.

Values only ever rise in a lattice of small height, and each change wakes only its users, so the cost is near linear.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from math import gcd
from typing import NamedTuple

from spirula.ir import generated_opcodes as op
from spirula.ir.atomics import ATOMICS
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Function, Node, Type
from spirula.qptr.attributes import ATOMIC, READ, TYPED, WRITE, Access, Step, ToSpvPtrInput, attributes_of
from spirula.qptr.layouts import modulus_of
from spirula.qptr.operations import HANDLE_STRIDE, UNBOUNDED, is_pointer

# In a set of objects, the bit for a pointer to none: null, or a plain number.
NOWHERE = 1
HANDLE_STEP = Step(HANDLE_STRIDE, UNBOUNDED)
DERIVING = frozenset((op.QPtrOffset, op.QPtrDynamicOffset, op.QPtrHandleArrayIndex, op.QPtrBufferData, op.CopyObject))
MERGING = frozenset((op.Parameter, op.Select))


class Place(NamedTuple):
    """`objects` has bit n set if the pointer may be in the function's object n, at `offset` plus the `steps`."""

    objects: int
    offset: int = 0
    steps: tuple[Step, ...] = ()


def joined(one: Place, other: Place) -> Place:
    """A place that covers both: an index of a handle if either has one, and at most one step more."""
    modulus = gcd(modulus_of(one.steps), modulus_of(other.steps), one.offset - other.offset)
    steps = (HANDLE_STEP,) if HANDLE_STEP in one.steps + other.steps else ()
    if not modulus:
        return Place(one.objects | other.objects, one.offset, steps)
    return Place(one.objects | other.objects, one.offset % modulus, (*steps, Step(modulus, UNBOUNDED)))


def stepped(steps: tuple[Step, ...], step: Step) -> tuple[Step, ...]:
    """Unbounded steps in a row become one, so that a long walk keeps a short description."""
    if steps and step.bound == UNBOUNDED == steps[-1].bound and steps[-1] != HANDLE_STEP:
        return (*steps[:-1], Step(gcd(steps[-1].stride, step.stride), UNBOUNDED))
    return (*steps, step)


def passed_values(node: Node) -> tuple[int, list[Node]]:
    """The parameters that an exit or a construct gives values to, and where in its operands those start."""
    if isinstance(node, Construct):
        if node.op == op.Loop:
            return 0, node.regions[0].parameters
        return 1, [parameter for region in node.regions for parameter in region.parameters]
    target = getattr(node, "target", None)
    return 0, [] if target is None else target.parameters


class Pointers:
    """The places of one function's pointers."""

    def __init__(self, module: Module, function: Function) -> None:
        self.module = module
        self.nodes = function.nodes()
        # Object 0 stands for NOWHERE.
        self.objects: list[Node] = [module.void]
        self.places: dict[Node, Place] = {}
        # The objects whose addresses are ever turned into numbers.
        self.exposed = 0
        self._parameters = set(function.body.parameters)
        self._follows_numbers = any(node.op == op.QPtrFromAddress for node in self.nodes)
        self._users: dict[Node, list[Node]] = {}
        # The objects that each number, and the contents of each object, may hold an address in.
        self._addresses: dict[Node, int] = {}
        self._contents: dict[Node, int] = {}
        self._readers: dict[Node, dict[Node, None]] = {}
        self._pending: deque[Node] = deque()
        self._solve()
        # What each node does through each operand that it follows.
        self.accesses = {node: found for node in self.nodes if (found := self._accesses(node))}

    def targets(self, objects: int) -> Iterator[int]:
        objects &= ~NOWHERE
        while objects:
            lowest = objects & -objects
            yield lowest.bit_length() - 1
            objects ^= lowest

    def place_of(self, pointer: Node) -> Place:
        return self.places.get(pointer) or Place(NOWHERE)

    def lost_addresses(self) -> list[Node]:
        """The numbers that are followed as pointers, though they are the address of no object."""
        pending = [node.args[index] for node, found in self.accesses.items() for index, _ in found]
        pending = [pointer for pointer in pending if self.place_of(pointer).objects == NOWHERE]
        numbers: list[Node] = []
        while pending:
            pointer = pending.pop()
            if pointer.op in DERIVING or pointer.op == op.QPtrFromAddress:
                (pending if pointer.op in DERIVING else numbers).append(pointer.args[0])
        return numbers

    def _link(self, value: Node, user: Node) -> None:
        if not is_pointer(value):
            if self._follows_numbers and value.region is not None:
                self._users.setdefault(value, []).append(user)
        elif value in self._users:
            self._users[value].append(user)
        else:
            self._users[value] = [user]
            if value.op in (op.ConstantNull, op.Undef):
                self._rise(value, Place(NOWHERE))
            elif value.op == op.QPtrFromAddress:
                self._rise(value, Place(NOWHERE, 0, (Step(1, UNBOUNDED),)))
            elif value in self._parameters or (value.op not in DERIVING and value.op not in MERGING):
                self._rise(value, Place(1 << len(self.objects)))
                self.objects.append(value)

    def _solve(self) -> None:
        for node in self.nodes:
            if node.op == op.Exit or isinstance(node, Construct):
                start, parameters = passed_values(node)
                for value, parameter in zip(node.args[start:], parameters, strict=True):
                    self._link(value, parameter)
            else:
                for value in node.args:
                    self._link(value, node)
        for node in self.nodes:
            if is_pointer(node):
                # One that nothing uses may still be an object, which needs its type back.
                self._link(node, self.module.void)
        self._settle()
        # An address may have come by a way that leaves no trace, such as a chain of comparisons.
        for node in self.nodes if self._follows_numbers else ():
            if node.op == op.QPtrFromAddress and node.args[0].region and self.place_of(node).objects == NOWHERE:
                self._rise(node, Place(NOWHERE | self.exposed, 0, (Step(1, UNBOUNDED),)))
        self._settle()

    def _settle(self) -> None:
        while self._pending:
            value = self._pending.popleft()
            for user in self._users.get(value, ()):
                self._visit(user, value)

    def _rise(self, pointer: Node, place: Place) -> None:
        if self.places.get(pointer) != place:
            self.places[pointer] = place
            self._pending.append(pointer)

    def _taint(self, number: Node, objects: int) -> None:
        known = self._addresses.get(number, 0)
        if objects & ~known:
            self._addresses[number] = known | objects
            self._pending.append(number)

    def _visit(self, node: Node, changed: Node) -> None:
        opcode = node.op
        if opcode == op.QPtrFromAddress:
            self._rise(node, Place(NOWHERE | self._addresses[changed], 0, (Step(1, UNBOUNDED),)))
        elif is_pointer(node):
            if is_pointer(changed) and opcode in MERGING:
                place = self.places[changed]
                self._rise(node, joined(self.places.get(node, place), place))
            elif is_pointer(changed) and opcode in DERIVING:
                self._rise(node, _derived(node, self.places[changed]))
        elif opcode == op.QPtrToAddress:
            self.exposed |= self.places[changed].objects
            self._taint(node, self.places[changed].objects)
        elif self._follows_numbers:
            self._follow_numbers(node, changed)

    def _follow_numbers(self, node: Node, changed: Node) -> None:
        """An address stays one through any arithmetic, and through memory in pieces of any size."""
        if not (node.op in (op.QPtrLoad, op.QPtrStore, op.QPtrCopy) or node.op in ATOMICS):
            if node.type.op != op.TypeBool:
                self._taint(node, self._addresses.get(changed, 0))
            return
        held = 0
        if node.op != op.QPtrStore:
            for number in self.targets(self.place_of(node.args[node.op == op.QPtrCopy]).objects):
                self._readers.setdefault(self.objects[number], {})[node] = None
                held |= self._contents.get(self.objects[number], 0)
            self._taint(node, held)
        if node.op != op.QPtrLoad:
            for value in node.args[1:]:
                held |= self._addresses.get(value, 0)
            for number in self.targets(self.place_of(node.args[0]).objects):
                target = self.objects[number]
                if held & ~self._contents.get(target, 0):
                    self._contents[target] = self._contents.get(target, 0) | held
                    # A stand-in for the contents, whose users are the readers.
                    contents = Node(op.Nop, self.module.void, [])
                    self._users[contents] = list(self._readers.get(target, ()))
                    self._pending.append(contents)

    def _accesses(self, node: Node) -> list[tuple[int, Access]]:
        if node.op == op.QPtrLoad or node.op == op.QPtrStore:
            kind, type = (READ, node.type) if node.op == op.QPtrLoad else (WRITE, node.args[1].type)
            _, offset, steps = self.place_of(node.args[0])
            alignment, stride, is_row_major = node.literals[:3]
            return [(0, Access(kind, type, offset, steps, alignment, stride, bool(is_row_major)))]
        if node.op in ATOMICS and is_pointer(node.args[0]):
            type = node.args[-1].type if node.op == op.AtomicStore else node.type
            return [(0, self._access(ATOMIC, node.args[0], type, type.width // 8))]
        if node not in self.module.attributes:
            return []
        inputs = attributes_of(self.module, node, ToSpvPtrInput)
        return [(one.input_idx, self._access(TYPED, node.args[one.input_idx], one.pointee, 1)) for one in inputs]

    def _access(self, kind: str, pointer: Node, type: Type, alignment: int) -> Access:
        _, offset, steps = self.place_of(pointer)
        return Access(kind, type, offset, steps, alignment)


def _derived(node: Node, base: Place) -> Place:
    if node.op == op.QPtrOffset:
        return Place(base.objects, base.offset + node.literals[0], base.steps)
    if node.op == op.QPtrDynamicOffset:
        return Place(base.objects, base.offset, stepped(base.steps, Step(*node.literals)))
    if node.op == op.QPtrHandleArrayIndex:
        return Place(base.objects, base.offset, (HANDLE_STEP,))
    return base
