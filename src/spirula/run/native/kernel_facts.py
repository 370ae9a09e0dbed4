"""Makes a kernel one optimized function, and finds what the code generator must know about it beforehand."""

from __future__ import annotations

import math

from spirula.ir import generated_opcodes as op
from spirula.ir.atomics import COMPARE_EXCHANGES
from spirula.ir.editor import all_declarations
from spirula.ir.evaluate import constant_of, is_defined
from spirula.ir.generated_enums import AddressingModel, BuiltIn, Decoration, FunctionControl, Scope, StorageClass
from spirula.ir.module import EntryPoint, Module
from spirula.ir.nodes import Construct, Exit, Function, Label, Node, Region, Type
from spirula.opt.options import Options
from spirula.opt.recipes import optimize_for_speed
from spirula.run.faults import Unsupported
from spirula.run.native import job
from spirula.run.operations import IDLE, SUBGROUP_OPERATIONS, SUBGROUP_SIZE
from spirula.run.plan import Plan
from spirula.spirv.layout import Layouts
from spirula.spirv.reflect import CHAINS, base_of, builtin_of, find_entry, reachable_functions
from spirula.spirv.specialization import Specialization, literal_of

MAX_INLINED_NODES = 300_000
_SPECIALIZED = (*range(op.SpecConstantTrue, op.SpecConstantOp + 1), op.SpecConstantCompositeReplicateEXT)
_COUNTING = (op.AtomicIAdd, op.AtomicISub, op.AtomicIIncrement, op.AtomicIDecrement)
_SUBGROUP_BUILTINS = (
    *range(BuiltIn.SubgroupSize, BuiltIn.SubgroupLocalInvocationId + 1),
    *range(BuiltIn.SubgroupEqMask, BuiltIn.SubgroupLtMask + 1),
)
# A gang of several vectors hides their latency, if their values fit the registers and the code stays small.
_MOST_LIVE_VECTORS = 64
_MOST_VECTOR_NODES = 2000
_CONTENDING_LANES = 8
USUAL_TRIPS = 16
# What a gather and a math function cost, in plain nodes.
_NODES_PER_GATHER, _MATH_NODES = 10, 30
_BUFFERS = (StorageClass.StorageBuffer, StorageClass.Uniform, StorageClass.PhysicalStorageBuffer)


def _freeze(module: Module, specialization: Specialization) -> None:
    """Put constants in place of specialization constants, so that the optimizer can use them."""
    declared = all_declarations(module)
    values = {node: specialization.value(node) for node in declared if node.op in _SPECIALIZED}
    for type in declared:
        if isinstance(type, Type) and type.op == op.TypeArray and not type.count:
            type.args[1] = specialization.type(type).args[1]
            type.derive()
    frozen = {node: constant_of(module, node.type, value) for node, value in values.items() if is_defined(value)}
    users = [node for function in module.functions for node in (*function.variables, *function.nodes())]
    for node in users + module.variables():
        node.args = [frozen.get(argument, argument) for argument in node.args]


def _inlined_size(function: Function, known: dict[Function, int]) -> int:
    if function not in known:
        # A function that calls itself has no end.
        known[function] = MAX_INLINED_NODES
        callees = [node.args[0] for node in function.nodes() if node.op == op.FunctionCall]
        calls = sum(_inlined_size(callee, known) for callee in callees if isinstance(callee, Function))
        known[function] = len(function.nodes()) + calls
    return known[function]


def _flatten(module: Module, entry: EntryPoint, chosen: dict[int, int]) -> None:
    if _inlined_size(entry.function, {}) > MAX_INLINED_NODES:
        raise Unsupported(f"with its calls inlined, the kernel has more than {MAX_INLINED_NODES} instructions")
    module.entry_points = [entry]
    module.modes = [mode for mode in module.modes if mode.args[0] is entry.function]
    for function in reachable_functions(entry.function):
        function.literals = (function.literals[0] & ~FunctionControl.DontInline,)
    _freeze(module, Specialization(module, chosen))
    optimize_for_speed(module, Options())


def _most_live_scalars(nodes: list[Node]) -> int:
    """An estimate, as `nodes` lists each region whole and not in the order in which they run."""
    live: set[Node] = set()
    count = most = 0
    for node in reversed(nodes):
        if node in live:
            count -= node.type.count or 1
        for argument in node.args:
            if argument.region is not None and argument not in live:
                live.add(argument)
                count += argument.type.count or 1
        most = max(most, count)
    return most


class Facts:
    """A task is a workgroup if its invocations cooperate. Otherwise its gangs lie anywhere along `axis`, one a row."""

    def __init__(self, plan: Plan, vector_lanes: int, variant: job.Variant) -> None:
        module = plan.fresh_module()
        entry = find_entry(module, plan.entry.name)
        _flatten(module, entry, plan.specialization.chosen)
        self.function, self.group = entry.function, plan.group
        # An address that is only copied must keep all its bits.
        self.is_wide = variant.is_wide or module.addressing_model != AddressingModel.Logical
        self.specialization, self.layouts = Specialization(module, plan.specialization.chosen), Layouts()
        self.type = self.specialization.type
        self.buffer_count, self.push_bytes = job.buffer_count(plan), plan.push_bytes
        self.push_start = job.push_start(plan)
        self.first_buffers: dict[tuple[int, int | None], int] = {}
        for index, slot in enumerate(plan.slots):
            earlier = sum(one.count for one in plan.slots[:index])
            self.first_buffers[slot.set, slot.binding] = job.FIRST_BOUND_BUFFER + earlier
        nodes = [node for node in self.function.nodes() if node.op not in IDLE]
        self.used = dict.fromkeys(argument for node in nodes for argument in node.args)
        self.variables = [node for node in self.used if node.op in (op.Variable, op.UntypedVariableKHR)]
        self.tables = self._find_tables(nodes)
        self.tallies = self._find_tallies(nodes) if variant.may_tally else []
        self._choose_gangs(nodes, vector_lanes, plan.subgroup_size)
        # The exits to each label, how many loops are around it, and the constructs that hold a barrier.
        self.exits: dict[Label, list[Exit]] = {}
        self.loop_depths: dict[Label | None, int] = {None: 0}
        self.waiting: set[Construct] = set()
        self._survey(self.function.body, 0)

    def _find_tables(self, nodes: list[Node]) -> dict[Node, Node]:
        """The private arrays that only ever hold one constant. All lanes can share those."""
        contents = {
            one: set(one.args)
            for one in self.variables
            if one.op == op.Variable and one.type.storage in (StorageClass.Function, StorageClass.Private)
        }
        for node in nodes:
            for argument in node.args:
                if argument.type.is_pointer() and node.op != op.Load and node.op not in CHAINS:
                    is_whole_store = node.op == op.Store and argument is node.args[0] and argument in contents
                    contents.get(base_of(argument), set()).add(node.args[1] if is_whole_store else node)
        only = {variable: values.pop() for variable, values in contents.items() if len(values) == 1}
        return {variable: value for variable, value in only.items() if value.is_constant()}

    def _find_tallies(self, nodes: list[Node]) -> list[int]:
        """The buffers that the kernel only adds to. Each thread can count alone, and add its totals at the end."""
        only_counts: dict[int | None, bool] = {}
        for node in nodes:
            for argument in node.args if node.op not in CHAINS else ():
                if argument.type.is_pointer():
                    base = base_of(argument)
                    is_count = node.op in _COUNTING and node.type.width == 32 and node not in self.used
                    is_count = is_count and base.type.element.op == op.TypeStruct
                    number = self.buffer_of(base) if base in self.variables else None
                    only_counts[number] = is_count and only_counts.get(number, True)
        return [number for number, is_tally in only_counts.items() if is_tally and number is not None]

    def buffer_of(self, variable: Node) -> int | None:
        place = (literal_of(variable, Decoration.DescriptorSet) or 0, literal_of(variable, Decoration.Binding))
        return self.first_buffers.get(place)

    def is_barrier(self, node: Node) -> bool:
        return node.op == op.ControlBarrier and node.args[0].bits != Scope.Subgroup

    def _choose_gangs(self, nodes: list[Node], vector_lanes: int, subgroup_size: int | None) -> None:
        size = math.prod(self.group)
        has_subgroups = any(node.op in SUBGROUP_OPERATIONS for node in nodes)
        has_subgroups |= any(builtin_of(variable) in _SUBGROUP_BUILTINS for variable in self.variables)
        has_barriers = any(self.is_barrier(node) for node in nodes)
        has_shared = any(variable.type.storage == StorageClass.Workgroup for variable in self.variables)
        self.cooperates = has_subgroups or has_barriers or has_shared
        self.axis = 0 if self.group[0] >= min(max(self.group), 8) else self.group.index(max(self.group))
        # Lanes that cooperate are seldom adjacent in memory for long.
        vectors = 2 if self.cooperates else 4
        live = _most_live_scalars(nodes) * (2 if vector_lanes < 16 else 1)
        while vectors > 1 and (vectors * live > _MOST_LIVE_VECTORS or vectors * len(nodes) > _MOST_VECTOR_NODES):
            vectors //= 2
        self.width = vector_lanes * vectors
        self.vector_lanes = vector_lanes
        if any(node.op in COMPARE_EXCHANGES for node in nodes):
            # In a loop that retries, one lane may win on each trip, which takes the square of the width.
            self.width = _CONTENDING_LANES
        if has_subgroups:
            self.width = subgroup_size or SUBGROUP_SIZE
            if not 4 <= self.width <= 64:
                raise Unsupported(f"the native back end has subgroups of 4 to 64 invocations, not {self.width}")
        elif self.cooperates:
            row = self.group[0] & -self.group[0]
            self.width = max(min(self.width, max(vector_lanes, row), 1 << (size - 1).bit_length()), 4)
        self.gangs = -(-size // self.width) if self.cooperates else 1
        self.has_barriers = has_barriers and self.gangs > 1

    def narrow(self, has_divergent_loop: bool, has_far_accesses: bool, varying: set[Node]) -> bool:
        """Use what emitting the code has shown. Gives whether it must be emitted again."""
        old = (self.width, self.gangs)
        if has_divergent_loop and self._walks_lists(varying):
            self.width = 1
        elif has_far_accesses:
            # Lanes that walk down a column compete for a few sets of the cache, and only the workgroup's next rows
            # use the rest of their lines.
            self.width, self.gangs = min(self.width, self.vector_lanes), self.group[self.axis == 0]
        elif has_divergent_loop:
            # It runs as long as its slowest lane.
            self.width = min(self.width, 2 * self.vector_lanes)
        return old != (self.width, self.gangs)

    def _walks_lists(self, varying: set[Node]) -> bool:
        """Whether the work is mostly loads from places that each lane has looked up, as in a sparse matrix product.

        Lanes gain nothing on those, and wait for the longest list.
        """
        looked_up: set[Node] = set()
        work = gathers = 0
        for node in self.function.nodes():
            frequency = USUAL_TRIPS ** self.loop_depths[node.region]
            work += frequency * (_MATH_NODES if op.GlslRadians <= node.op <= op.GlslLog2 else 1)
            if isinstance(node, Construct) and node.op == op.Loop:
                pairs = zip(node.regions[0].parameters, node.args, strict=True)
                looked_up.update(parameter for parameter, first in pairs if first in looked_up)
            elif node.op == op.Load and node in varying and node.args[0].type.storage in _BUFFERS:
                gathers += frequency * (node.args[0] in looked_up)
                looked_up.add(node)
            elif not looked_up.isdisjoint(node.args):
                looked_up.add(node)
        return work <= _NODES_PER_GATHER * gathers

    def _survey(self, region: Region, depth: int) -> bool:
        """Gives whether the region holds a barrier."""
        self.loop_depths[region] = depth
        waits = False
        for node in region.nodes:
            if isinstance(node, Construct):
                self.loop_depths[node.end] = depth
                if sum(self._survey(inner, depth + (node.op == op.Loop)) for inner in node.regions):
                    self.waiting.add(node)
            waits |= node in self.waiting or (self.has_barriers and self.is_barrier(node))
        if region.exit.target is not None:
            self.exits.setdefault(region.exit.target, []).append(region.exit)
        return waits
