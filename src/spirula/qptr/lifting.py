"""Untyped pointers become typed ones, or numbers where Vulkan has no pointer that would do.

A pointer is a tag that says which object it is in, and an index for each step of its place. Both are constants
where the analysis knows them. As an address, the tag stands above a signed offset.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from spirula.errors import Error
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Decoration, Function, Node
from spirula.qptr.analysis import analyze
from spirula.qptr.attributes import ATOMIC, READ, TYPED, WRITE, Access, Step
from spirula.qptr.capabilities import declare_widths
from spirula.qptr.layouts import new_layouts
from spirula.qptr.memory import Cursor, as_word, distance
from spirula.qptr.operations import is_pointer
from spirula.qptr.places import DERIVING, HANDLE_STEP, NOWHERE, Place, Pointers, passed_values
from spirula.qptr.storage import Storage
from spirula.qptr.terms import Emitter, Term


class Pointer(NamedTuple):
    place: Place
    tag: Term
    indices: tuple[Term, ...] = ()
    decorations: tuple[Decoration, ...] = ()


def lift(module: Module, analysis: dict[Function, Pointers] | None = None) -> None:
    """Leave no qptr in the module. `analysis` is what `analyze` gave, if the module has not changed since."""
    analysis = analyze(module) if analysis is None else analysis
    layouts = new_layouts()
    owners: dict[Node, Function | None] = {node: None for node in module.globals if node.op == op.QPtrGlobalVariable}
    for function, found in analysis.items():
        roots = function.variables + function.body.parameters + found.objects[1:]
        owners.update({root: function for root in roots if is_pointer(root) and root.region is not None})
    storages = {root: Storage(module, layouts, root, function) for root, function in owners.items()}
    for function, found in analysis.items():
        _Lifting(function, found, storages).run()
    module.globals = [node for node in module.globals if node.op != op.QPtrGlobalVariable]
    module.attributes.clear()
    if any(storage.words or storage.declared.pointer is None for storage in storages.values()) or any(
        found.exposed for found in analysis.values()
    ):
        declare_widths(module)


class _Lifting:
    def __init__(self, function: Function, found: Pointers, storages: dict[Node, Storage]) -> None:
        self.function, self.found, self.storages = function, found, storages
        self.module = found.module
        self.emitter = Emitter(self.module)
        # Objects whose addresses become numbers get the lowest tags, which leaves a 32-bit address most room.
        exposed = list(found.targets(found.exposed))
        order = dict.fromkeys([0, *exposed, *range(len(found.objects))])
        self.tags = {number: self.emitter.uint(tag) for tag, number in enumerate(order)}
        self.tag_bits = len(exposed).bit_length()
        self.pointers = {
            root: Pointer(found.places[root], self.tags[number]) for number, root in enumerate(found.objects) if number
        }
        # The parameters that each exit and construct gave values to before pointers were taken apart.
        self.passed: dict[Node, tuple[int, list[Node]]] = {}

    def run(self) -> None:
        regions = self.function.regions()
        for node in self.found.nodes:
            if node.op == op.Exit or isinstance(node, Construct):
                self.passed[node] = passed_values(node)
        for region in regions[1:]:
            region.parameters = self.parameters(region.parameters)
            if region.owner is not None and region is region.owner.regions[0]:
                region.owner.end.parameters = self.parameters(region.owner.end.parameters)
        for region in regions:
            nodes, region.nodes = region.nodes, []
            self.emitter.move_to(region)
            if region is self.function.body:
                self.copy_originals()
            for node in nodes:
                self.emitter.location = node.location
                if self.node(node):
                    self.emitter.place(node)
            self.node(region.exit)

    def copy_originals(self) -> None:
        for root in self.found.objects[1:]:
            original = self.storages[root].original
            if original is not None:
                value = self.emitter.emit(op.Load, original.layout.type, [original.variable])
                Cursor(self.emitter, self.storages[root], ()).store(Access(WRITE, value.type, 0, ()), value)

    def single_tag(self, place: Place) -> Term | None:
        return None if place.objects & place.objects - 1 else self.tags[place.objects.bit_length() - 1]

    def parameters(self, parameters: list[Node]) -> list[Node]:
        """Each pointer among them becomes its tag, if that varies, and its indices."""
        kept: list[Node] = []
        for parameter in parameters:
            if not is_pointer(parameter):
                kept.append(parameter)
                continue
            place = self.found.place_of(parameter)
            count = len(place.steps) + (self.single_tag(place) is None)
            parts = [Node(op.Parameter, self.emitter.word, []) for _ in range(count)]
            for part in parts:
                part.region = parameter.region
            kept += parts
            self.pointers[parameter] = self.assembled(place, [Term(self.emitter, part) for part in parts])
        return kept

    def assembled(self, place: Place, parts: list[Term]) -> Pointer:
        return Pointer(place, self.single_tag(place) or parts[-1], tuple(parts[: len(place.steps)]))

    def pointer(self, node: Node) -> Pointer:
        return self.pointers.get(node) or Pointer(Place(NOWHERE), self.tags[0])

    def handle(self, pointer: Pointer) -> Term:
        return as_word(pointer.indices[0]) if HANDLE_STEP in pointer.place.steps else self.emitter.uint(0)

    def offset(self, pointer: Pointer, start: int = 0, unit: int = 1) -> Term:
        return distance(self.emitter, pointer.place.offset - start, pointer.place.steps, pointer.indices, unit)

    def parts(self, pointer: Pointer, place: Place) -> list[Term]:
        """The parts of a pointer as one of a place that covers its own."""
        parts = [
            self.handle(pointer) if step == HANDLE_STEP else self.offset(pointer, place.offset, step.stride)
            for step in place.steps
        ]
        return parts if self.single_tag(place) else [*parts, pointer.tag]

    def node(self, node: Node) -> bool:
        """Rewrite the node, and say whether it stays."""
        if node in self.passed:
            start, parameters = self.passed[node]
            args = node.args[:start]
            for value, parameter in zip(node.args[start:], parameters, strict=True):
                if not is_pointer(parameter):
                    args.append(value)
                elif parameter in self.found.places:
                    args += [part.node for part in self.parts(self.pointer(value), self.found.places[parameter])]
            node.args = args
            return True
        if is_pointer(node):
            if node in self.found.places and node not in self.storages:
                self.pointers[node] = self.derive(node, self.found.places[node])
            return False
        if node.op == op.Variable:
            return False
        if node.op == op.QPtrToAddress:
            _copy_of(node, self.address(self.pointer(node.args[0]), node.type.width))
        elif node.op == op.QPtrCompare:
            _copy_of(node, self.compare(self.pointer(node.args[0]), self.pointer(node.args[1])))
        elif node in self.found.accesses:
            return self.follow(node, self.found.accesses[node])
        return True

    def derive(self, node: Node, place: Place) -> Pointer:
        args = [Term(self.emitter, arg) for arg in node.args]
        if node.op == op.QPtrFromAddress:
            return self.from_address(args[0], place)
        if node.op == op.Select:
            chosen, other = (self.parts(self.pointer(arg), place) for arg in node.args[1:])
            return self.assembled(place, [no.where(args[0], yes) for yes, no in zip(chosen, other, strict=True)])
        assert node.op in DERIVING
        base = self.pointer(node.args[0])
        indices = base.indices
        if len(place.steps) > len(indices):
            indices += (args[1],)
        elif node.op == op.QPtrDynamicOffset:
            steps = (base.place.steps[-1], Step(*node.literals))
            indices = (
                *indices[:-1],
                distance(self.emitter, 0, steps, (indices[-1], args[1]), max(place.steps[-1].stride, 1)),
            )
        added = tuple([one for one in node.decorations if all(one.kind != old.kind for old in base.decorations)])
        return Pointer(place, base.tag, indices, base.decorations + added)

    def offset_bits(self, width: int) -> int:
        return 32 if width > 32 else 31 - self.tag_bits

    def address(self, pointer: Pointer, width: int) -> Term:
        if HANDLE_STEP in pointer.place.steps:
            raise Error("a pointer into an array of buffers cannot be stored or turned into a number")
        return (pointer.tag.resized(width) << self.offset_bits(width)) + self.offset(pointer).signed().resized(width)

    def from_address(self, address: Term, place: Place) -> Pointer:
        address = address.bits().resized(max(address.width, 32))
        bits = self.offset_bits(address.width)
        tag = ((address + (1 << bits - 1)) >> bits).resized(32)
        return Pointer(place, tag, (address.resized(32) - (tag << bits if bits < 32 else 0),))

    def compare(self, left: Pointer, right: Pointer) -> Term:
        difference = self.offset(left) - self.offset(right)
        for one, other in ((self.handle(left), self.handle(right)), (left.tag, right.tag)):
            if one.node is not other.node:
                difference = difference.where(one.differs(other), one - other)
        return difference

    def dispatch(self, pointer: Pointer, numbers: list[int], act: Callable[[Storage], list[Term]]) -> list[Term]:
        """Act on whichever of these objects the pointer is in."""
        if len(numbers) == 1:
            return act(self.storages[self.found.objects[numbers[0]]])
        low, high = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
        return self.emitter.when(
            pointer.tag.below(self.tags[high[0]]),
            lambda: self.dispatch(pointer, low, act),
            lambda: self.dispatch(pointer, high, act),
        )

    def targets(self, pointer: Pointer) -> list[int]:
        """The objects that it may be in, in the order of their tags."""
        return sorted(self.found.targets(pointer.place.objects), key=lambda number: self.tags[number].node.bits)

    def follow(self, node: Node, accesses: list[tuple[int, Access]]) -> bool:
        if node.op == op.QPtrBufferDynamicLength:
            node.op, node.literals = op.ArrayLength, (accesses[0][1].type.count - 1,)
        targets = [self.targets(self.pointer(node.args[index])) for index, _ in accesses]
        has_result = node.type.op != op.TypeVoid
        if not all(targets):
            # Following a null pointer is undefined.
            if has_result:
                _copy_of(node, Term(self.emitter, self.module.undefined(node.type)))
            return has_result
        if accesses[0][1].kind == TYPED and all(len(numbers) == 1 for numbers in targets):
            for (index, access), numbers in zip(accesses, targets, strict=True):
                storage = self.storages[self.found.objects[numbers[0]]]
                if debug.is_marker(node.op) and storage.chain(access) is None:
                    return False
                node.args[index] = self.cursor(node, index, storage).pointer(access)
            return True
        if debug.is_marker(node.op):
            return False
        before = len(self.emitter.nodes)
        results = self.perform(node, list(node.args), list(zip(accesses, targets, strict=True)))
        if results:
            made = results[0].node
            if len(self.emitter.nodes) > before and self.emitter.nodes[-1] is made:
                self.emitter.nodes.pop()
                node.op, node.args, node.literals = made.op, made.args, made.literals
            else:
                _copy_of(node, results[0])
        return has_result

    def cursor(self, node: Node, index: int, storage: Storage) -> Cursor:
        pointer = self.pointer(node.args[index])
        return Cursor(self.emitter, storage, pointer.indices, pointer.decorations)

    def perform(self, node: Node, args: list[Node], left: list[tuple[tuple[int, Access], list[int]]]) -> list[Term]:
        """Do what the node does, once for each choice of objects for its pointers."""
        if not left:
            result = self.emitter.emit(node.op, node.type, args, node.literals)
            return [] if node.type.op == op.TypeVoid else [result]
        (index, access), numbers = left[0]

        def act(storage: Storage) -> list[Term]:
            cursor = self.cursor(node, index, storage)
            if access.kind not in (READ, WRITE):
                if access.kind == ATOMIC and storage.is_private():
                    return cursor.update(access, node)
                return self.perform(node, [*args[:index], cursor.pointer(access), *args[index + 1 :]], left[1:])
            cursor.operands, cursor.scopes = node.literals[3:], tuple(args[1 + (access.kind == WRITE) :])
            if access.kind == READ:
                return [cursor.load(access)]
            if not storage.is_dead() and storage.original is None:
                cursor.store(access, Term(self.emitter, args[1]))
            return []

        return self.dispatch(self.pointer(node.args[index]), numbers, act)


def _copy_of(node: Node, value: Term) -> None:
    node.op, node.args, node.literals = op.CopyObject, [value.node], ()
