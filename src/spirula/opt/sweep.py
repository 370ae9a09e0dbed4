"""A sweep: one copy of a function through the builder. Inlining and unrolling are the same copy, made more than once.

Each old node's `copy` is its new value. A method that copies control flow gives whether anything can follow it;
if not, it has ended the open region. Linear in the size of what it writes, times the depth of nesting at worst.
"""

from __future__ import annotations

from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.control_edits import add_jump, as_copies, splice
from spirula.ir.generated_enums import SelectionControl
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Exit, Function, Label, Location, Node, Region
from spirula.ir.release import release_regions
from spirula.opt import options
from spirula.opt.access import Access
from spirula.opt.aliases import Aliases
from spirula.opt.builder import Builder
from spirula.opt.cells import Cell
from spirula.opt.copier import Copier, cell_of, copies_of
from spirula.opt.inlined_locations import InlinedLocations
from spirula.opt.joins import Arrival, Join, Merger, new_parameter, only_value
from spirula.opt.reshape import (
    MAX_UNNESTED_EXITS,
    can_unnest,
    is_speculable_run,
    join_tests,
    regions_on_the_way,
    unnest,
)
from spirula.opt.survey import MAX_FUNCTION_SIZE, LoopFacts, Summary
from spirula.opt.trips import plan_unrolling


@final
class Sweep:
    def __init__(
        self, module: Module, function: Function, abilities: int, aliases: Aliases, summaries: dict[Node, Summary]
    ) -> None:
        self.module = module
        self.function = function
        self.abilities = abilities
        self.builder = Builder(module, abilities, Region(None))
        self.access = Access(self.builder, aliases, function)
        self.trail = self.access.trail
        self.copier = Copier(self.access, summaries)
        self.room = MAX_FUNCTION_SIZE
        # Conditions with a known value, for as long as a region is open.
        self.facts: dict[Node, tuple[Region, bool]] = {}
        self.locations: InlinedLocations | None = None
        self.call_depth = 0
        # Whether the result has something in it that another sweep would simplify.
        self.wants_another = False
        # The regions of new constructs that turned out not to be needed.
        self.dropped: list[Region] = []

    def run(self, summary: Summary) -> None:
        """Replace the function's body. It must just have been surveyed."""
        function, body = self.function, self.builder.region
        old, old_variables = function.body, function.variables
        function.body, function.variables = body, []
        body.is_open = True
        self.room -= summary.size
        for parameter in old.parameters:
            parameter.copy = new_parameter(body, parameter, parameter, body)
        self.begin_variables(old_variables)
        self.copy_region(old)
        body.is_open = False
        self.builder.finish()
        release_regions(self.dropped)

    def drop(self, construct: Construct) -> None:
        self.builder.abandon(construct)
        self.dropped.extend(construct.regions)

    def begin_variables(self, variables: list[Node]) -> None:
        for variable in variables:
            cell = variable.note
            initializer = variable.args[0] if variable.args and variable.op == op.Variable else None
            if not isinstance(cell, Cell):
                cell = Cell(variable.type.element, variable, None, 0)
                cell.in_memory = True
            self.access.begin(cell, initializer, self.call_depth > 0)

    def copy_nodes(self, old: Region) -> bool:
        self.trail.level += 1
        old.is_open, old.depth = True, self.trail.level
        builder = self.builder
        for node in old.nodes:
            if node.location is not None:
                self.locate(node.location)
            if isinstance(node, Construct):
                self.access.unseen.clear()
                self.access.stored.clear()
                if not self.copy_construct(node):
                    return False
            elif node.op == op.FunctionCall and node.note is not None:
                if not self.inline(node):
                    return False
            elif node.op != op.DebugDefinition or not self.call_depth:
                self.copier.copy(node)
        builder.location = None
        return True

    def locate(self, location: Location) -> None:
        self.builder.location = location if self.locations is None else self.locations.of(location)

    def close(self, old: Region) -> None:
        self.trail.level -= 1
        old.is_open = False

    def copy_region(self, old: Region) -> None:
        if self.copy_nodes(old):
            self.leave(old.exit)
        self.close(old)

    def leave(self, old: Exit) -> None:
        builder, values = self.builder, copies_of(old.args)
        join = None if old.target is None else old.target.note
        if isinstance(join, Join):
            exit = add_jump(self.module, join.new, [])
            join.arrivals.append(Arrival(exit, values, self.trail.changes(join.trail_length, join.level)))
        else:
            exit = Exit(old.op, old.type, values)
            exit.literals = old.literals
            if old.location is not None:
                self.locate(old.location)
                exit.location = builder.location
        builder.region.end_with(exit)

    def begin(self, old: Construct, opcode: int, args: list[Node]) -> Join:
        """Start a construct in place of `old`, and give the join at its end."""
        new = Construct(opcode, self.module.void, args, old.literals if opcode == old.op else (0,))
        new.region, new.location = self.builder.region, self.builder.location
        return self.join(old.end, new.end)

    def join(self, old: Label, new: Label) -> Join:
        return Join(old, new, len(self.trail.cells), self.trail.level)

    def enter(self, region: Region) -> None:
        region.is_open, region.depth = True, self.builder.region.depth + 1
        self.builder.region = region

    def exit_to(self, outer: Region, join: Join) -> None:
        """Close the open region, and forget what it wrote."""
        region = self.builder.region
        region.is_open = False
        self.builder.tidy(region)
        self.builder.region = outer
        self.trail.undo(join.trail_length)

    def finish(self, join: Join) -> bool:
        """Place the construct that ends at the join."""
        region = self.builder.region
        if join.arrivals:
            Merger(self.access, join, region).run()
        region.nodes.append(join.construct())
        if not join.arrivals:
            region.end_with(self.module.unreachable())
        return bool(join.arrivals)

    def copy_construct(self, old: Construct) -> bool:
        if old.op == op.If:
            return self.copy_if(old)
        if old.op == op.Switch:
            return self.copy_switch(old)
        if old.op == op.Scope:
            return self.run_into(old.regions[0], old.end)
        if self.abilities & (options.UNROLL_HINTED | options.UNROLL_SMALL | options.UNROLL_SHRINKING):
            plan = plan_unrolling(old, self.abilities, self.room)
            if plan is not None:
                facts = old.note
                self.room -= 0 if isinstance(facts, LoopFacts) and facts.inner else plan.size
                return self.unroll(old, plan.entries)
        return self.copy_loop(old)

    def run_into(self, old: Region, label: Label) -> bool:
        """Copy a region that runs once. Its exits to `label` go on after it."""
        if label.mark:
            join = self.open_scope(label)
            self.copy_region(old)
            return self.close_scope(join)
        is_alive = self.copy_nodes(old)
        if is_alive and old.exit.target is label:
            for index, value in enumerate(copies_of(old.exit.args)):
                label.parameters[index].copy = value
        elif is_alive:
            self.leave(old.exit)
            is_alive = False
        self.close(old)
        return is_alive

    def open_scope(self, label: Label) -> Join:
        scope = Construct(op.Scope, self.module.void, [])
        scope.region = self.builder.region
        join = self.join(label, scope.end)
        self.enter(scope.add_region())
        return join

    def close_scope(self, join: Join) -> bool:
        builder, scope = self.builder, join.construct()
        inner, outer = scope.regions[0], scope.region
        assert outer is not None
        self.exit_to(outer, join)
        if all(arrival.exit is inner.exit for arrival in join.arrivals):
            self.drop(scope)
            builder.absorb(inner)
            if join.arrivals:
                Merger(self.access, join, outer).run()
            else:
                outer.end_with(inner.exit)
            return bool(join.arrivals)
        self.finish(join)
        if self.abilities & options.RESHAPE and len(join.arrivals) <= MAX_UNNESTED_EXITS:
            for region in regions_on_the_way(scope):
                builder.tidy(region)
            if can_unnest(scope):
                unnest(self.module, inner, scope.end)
                outer.nodes.pop()
                builder.abandon(scope)
                outer.nodes.append(scope)
                splice(scope, outer, len(outer.nodes) - 1)
                self.wants_another = True
        return True

    def inline(self, call: Node) -> bool:
        callee = call.args[0]
        assert isinstance(callee, Function)
        body, outer_locations, location = callee.body, self.locations, self.builder.location
        for index, parameter in enumerate(body.parameters):
            argument, formal = call.args[index + 1], parameter.note
            parameter.copy = argument.copy or argument
            if isinstance(formal, Cell):
                formal.stand_for(cell_of(argument))
        if location is not None and location.scope is not None:
            self.locations = InlinedLocations(self.module, location, location.scope)
        self.call_depth += 1
        self.begin_variables(callee.variables)
        is_alive = self.copy_nodes(body)
        if is_alive and body.exit.op != op.Return:
            self.leave(body.exit)
            is_alive = False
        elif is_alive and body.exit.args:
            call.copy = self.copier.keep_non_uniform(call, copies_of(body.exit.args)[0])
        self.close(body)
        self.call_depth -= 1
        self.locations = outer_locations
        return is_alive

    def known(self, condition: Node) -> int:
        """1 or 0, or -1 if it is not known."""
        if not self.abilities & options.BRANCHES:
            return -1
        fact = self.facts.get(condition)
        return int(fact[1]) if fact is not None and fact[0].is_open else condition.bits

    def assume(self, condition: Node, value: bool) -> None:
        parts = condition.args if condition.op == (op.LogicalAnd if value else op.LogicalOr) else []
        for part in [condition, *parts]:
            if self.known(part) < 0:
                self.facts[part] = (self.builder.region, value)

    def copy_if(self, old: Construct) -> bool:
        builder, condition, arms = self.builder, copies_of(old.args)[0], old.regions
        is_negated = condition.op == op.LogicalNot and self.abilities & options.ALGEBRA != 0
        if is_negated:
            condition, arms = condition.args[0], [arms[1], arms[0]]
        known = self.known(condition)
        if known >= 0:
            return self.run_into(arms[1 - known], old.end)
        outer, join = builder.region, self.begin(old, op.If, [condition])
        new = join.construct()
        if is_negated and len(new.literals) == 3:
            new.literals = (new.literals[0], new.literals[2], new.literals[1])
        for index in range(2):
            self.enter(new.add_region())
            self.assume(condition, index == 0)
            self.copy_region(arms[index])
            self.exit_to(outer, join)
        builder.tidy(new.regions[0])
        builder.location = new.location
        if self.abilities & options.IF_CONVERT and self.convert(join):
            return True
        if self.abilities & options.SELECT_RESULTS and _is_diamond(join):
            outer.nodes.append(new)
            Merger(self.access, join, outer).run(condition)
            return True
        if not self.abilities & options.RESHAPE:
            return self.finish(join)
        if not join.arrivals:
            return self.flatten_last_if(new)
        region = join.arrivals[0].exit.region
        if len(join.arrivals) == 1 and region is not None and region.owner is new:
            # The other arm leaves, so this one is simply what comes next.
            self.place_if(new, region)
            self.assume(condition, region is new.regions[0])
            Merger(self.access, join, outer).run()
            return True
        Merger(self.access, join, outer).run()
        if self.abilities & options.IF_CONVERT:
            join_tests(builder, new)
        outer.nodes.append(new)
        return True

    def place_if(self, test: Construct, onward: Region) -> None:
        """Place the `If`, and the nodes of one arm after it."""
        other = test.regions[1] if onward is test.regions[0] else test.regions[0]
        if other.nodes or other.exit.op != op.Unreachable:
            self.builder.region.nodes.append(test)
        else:
            self.drop(test)
        self.builder.absorb(onward)

    def flatten_last_if(self, test: Construct) -> bool:
        """Both arms leave. One of them, by choice the one that goes round a loop, can do so after the `If`."""
        first, second = test.regions
        onward = first if isinstance(first.exit.target, Region) or second.exit.op == op.Unreachable else second
        self.place_if(test, onward)
        self.builder.region.end_with(onward.exit)
        onward.end_with(add_jump(self.module, test.end, []))
        return False

    def convert(self, join: Join) -> bool:
        """Run both arms and select their results, if that is safe and cheap."""
        builder, test = self.builder, join.construct()
        if not _is_diamond(join) or not all(is_speculable_run(arm.nodes, len(arm.nodes)) for arm in test.regions):
            return False
        merger = Merger(self.access, join, builder.region)
        for row in merger.rows():
            if row[0].type.op != op.TypeVoid and not merger.can_select(row) and only_value(row) is None:
                return False
        self.drop(test)
        for arm in test.regions:
            builder.absorb(arm)
        merger.run(test.args[0])
        return True

    def copy_switch(self, old: Construct) -> bool:
        values = copies_of(old.args)
        is_decided = values[0].op == op.Constant or len(old.regions) == 1
        if is_decided and self.abilities & options.BRANCHES:
            return self.copy_decided_switch(old, values)
        outer, join = self.builder.region, self.begin(old, op.Switch, values[:1])
        new = join.construct()
        entries = [self.join(region, new.add_region()) for region in old.regions]
        first = 1
        for index, region in enumerate(old.regions):
            case, entry = new.regions[index], entries[index]
            case.cases, case.is_default = region.cases, region.is_default
            direct = Arrival(self.module.unreachable(), values[first : first + len(region.parameters)], {})
            first += len(region.parameters)
            entry.arrivals.append(direct)
            self.enter(case)
            Merger(self.access, entry, case).run()
            new.args.extend(direct.exit.args)
            self.copy_region(region)
            self.exit_to(outer, join)
        return self.finish(join)

    def copy_decided_switch(self, old: Construct, values: list[Node]) -> bool:
        regions = old.regions
        taken = [index for index, region in enumerate(regions) if values[0].bits in region.cases]
        index = (taken or [index for index, region in enumerate(regions) if region.is_default])[0]
        first = old.first_value_index(regions[index])
        for place, parameter in enumerate(regions[index].parameters):
            parameter.copy = values[first + place]
        join = self.open_scope(old.end)
        while index + 1 < len(regions) and self.run_into(regions[index], regions[index + 1]):
            index += 1
        if not self.builder.region.has_exit():
            self.copy_region(regions[index])
        return self.close_scope(join)

    def unroll(self, old: Construct, entries: int) -> bool:
        body, continuing = old.regions
        for index, value in enumerate(copies_of(old.args)):
            body.parameters[index].copy = value
        join = self.open_scope(old.end)
        for _ in range(entries):
            if not self.run_into(body, continuing) or not self.run_into(continuing, body):
                break
        else:
            self.builder.region.end_with(self.module.unreachable())
        self.wants_another = True
        return self.close_scope(join)

    def copy_loop(self, old: Construct) -> bool:
        builder, access, facts = self.builder, self.access, old.note
        assert isinstance(facts, LoopFacts)
        old_body, old_continuing = old.regions
        outer, first_values = builder.region, copies_of(old.args)
        join = self.begin(old, op.Loop, [])
        loop = join.construct()
        body, continuing = loop.add_region(), loop.add_region()
        # The parameters are visible in both regions, so until the loop is finished they live in one around both.
        head = Region(loop)
        self.enter(head)
        kept: list[int] = []
        for index, parameter in enumerate(old_body.parameters):
            parameter.copy = first_values[index]
            if not self.abilities & options.FOLD or not _is_invariant(old, facts, index):
                kept.append(index)
                loop.args.append(first_values[index])
                parameter.copy = new_parameter(body, parameter, parameter, head)
        carried: dict[Cell, None] = {}
        for cell in facts.cells:
            if cell.actual is not None:
                access.leaves(cell.actual, carried)
        for cell in carried:
            loop.args.append(access.value_of(cell))
            self.trail.write(cell, new_parameter(body, cell.origin, loop.args[-1], head), head)
        access.clobber(facts.memories)
        builder.around_loops.append(outer)
        onward, back = self.join(old_continuing, continuing), self.join(old_body, continuing)
        self.enter(body)
        self.copy_region(old_body)
        self.exit_to(head, onward)
        # A continuing part that only the end of the body reaches is more of the body.
        is_one_region = len(onward.arrivals) == 1 and onward.arrivals[0].exit is body.exit
        if onward.arrivals:
            if is_one_region:
                continuing.exits = []
            else:
                back.new = body
            self.enter(body if is_one_region else continuing)
            Merger(access, onward, continuing).run()
            self.copy_region(old_continuing)
            self.exit_to(head, back)
        for arrival in back.arrivals:
            values = [arrival.values[index] for index in kept]
            arrival.exit.args = values + [arrival.changes.get(cell) or access.value_of(cell) for cell in carried]
        if is_one_region and back.arrivals:
            passed = [continuing.add_parameter(parameter.type) for parameter in body.parameters]
            continuing.end_with(add_jump(self.module, body, passed))
        elif is_one_region or not onward.arrivals:
            continuing.end_with(self.module.unreachable())
        builder.around_loops.pop()
        self.exit_to(outer, join)
        for parameter in body.parameters:
            parameter.region = body
        if continuing.exits or not self.abilities & options.BRANCHES:
            return self.finish(join)
        # It never goes round.
        body.adopt(as_copies(body.parameters, loop.args), 0)
        loop.op, loop.args, loop.literals, loop.regions, body.parameters = op.Scope, [], (0,), [body], []
        self.wants_another = True
        return self.finish(join)


def _is_diamond(join: Join) -> bool:
    """Whether both arms of an `If` that may be flattened run off into its end, and nothing else goes there."""
    test = join.construct()
    if len(join.arrivals) != 2 or test.literals[0] & SelectionControl.DontFlatten:
        return False
    return test.regions[0].exit.target is test.end and test.regions[1].exit.target is test.end


def _is_invariant(loop: Construct, facts: LoopFacts, index: int) -> bool:
    """Whether every trip gives the body's parameter the value that it started with."""
    body, continuing = loop.regions
    for repeat in facts.repeats:
        values = [repeat.args[index]]
        is_in_place = index < len(continuing.parameters) and continuing.parameters[index] is values[0]
        if is_in_place or (values[0].op == op.Parameter and values[0] in continuing.parameters):
            place = index if is_in_place else continuing.parameters.index(values[0])
            values = [exit.args[place] for exit in facts.continues]
        for value in values:
            if value is not body.parameters[index] and value is not loop.args[index]:
                return False
    return True
