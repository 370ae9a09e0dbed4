"""Drops the nodes, results, constructs and local variables that nothing visible depends on."""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.effects import EFFECTS, WRITES
from spirula.ir.nodes import Construct, Function, Label, Node, Region
from spirula.ir.release import release_regions
from spirula.opt.aliases import UNSTABLE, Aliases, is_plain_access, root_of

_LIVE: Final = 1


def remove_dead_code(function: Function, aliases: Aliases, harmless: set[Node], own_variables: list[Node]) -> None:
    """Marking starts from the effects, so dead cycles through a loop go too. Linear in the function's size.

    A loop without effects is taken to end, unless nothing exits to its end. `harmless` holds the functions that do
    nothing but give a value, and this one is added if it is such. `own_variables` are the module's variables that
    nothing but this function can read.
    """
    marker = Marker(aliases, harmless)
    marker.unread.update(own_variables)
    regions = marker.begin(function)
    for region in regions:
        marker.find_roots(region)
    if not marker.has_effects:
        harmless.add(function)
    marker.propagate()
    function.variables = [variable for variable in function.variables if variable.mark == _LIVE]
    dead: list[Region] = []
    for region in regions:
        if region.owner is None or region.owner.mark == _LIVE:
            _prune(region)
        else:
            dead.append(region)
    release_regions(dead)


def remove_unused_parameters(function: Function, aliases: Aliases) -> None:
    """Drops only the phis that no operation needs."""
    marker = Marker(aliases, set())
    regions = marker.begin(function)
    for region in regions:
        for node in region.nodes:
            marker.keep(node)
        if region.exit.target is None:
            marker.pending.append(region.exit)
    marker.propagate()
    for region in regions:
        _prune(region)


@final
class Marker:
    """A parameter that is not yet live has its label in `note`, and its place there, negated, in `mark`."""

    def __init__(self, aliases: Aliases, harmless: set[Node]) -> None:
        self.aliases = aliases
        self.harmless = harmless
        self.has_effects = False
        self.pending: list[Node] = []
        self.parameters: list[tuple[Node, int]] = []
        # The stores to each local variable, which matter only if something else uses it.
        self.stores: dict[Node, list[Node]] = {}
        self.unread: set[Node] = set()

    def begin(self, function: Function) -> list[Region]:
        regions = function.gather_exits()
        for variable in function.variables:
            variable.mark = 0
        for parameter in function.body.parameters:
            parameter.mark = _LIVE
        for region in regions:
            self.reset(region)
        return regions

    def reset(self, region: Region) -> None:
        for node in region.nodes:
            node.mark = 0
            if isinstance(node, Construct):
                _number(node.end, -1)
                first = 0 if node.op == op.Loop else 1
                for inner in node.regions:
                    _number(inner, first)
                    first = -1 if node.op == op.Loop else first + len(inner.parameters)

    def find_roots(self, region: Region) -> None:
        for node in region.nodes:
            opcode = node.op
            if opcode == op.Store or opcode == op.CopyMemory or opcode == op.LifetimeStart or opcode == op.LifetimeStop:
                root = root_of(node.args[0])
                is_own = root.op == op.Variable and (root.region is not None or root in self.unread)
                is_plain = is_plain_access(node) or opcode >= op.LifetimeStart
                if is_own and is_plain and self.aliases.memory_of(root) != UNSTABLE:
                    self.has_effects |= root.region is None
                    self.stores.setdefault(root, []).append(node)
                    continue
            elif opcode == op.Load:
                if is_plain_access(node) and not self.aliases.is_volatile(node.args[0]):
                    continue
            elif isinstance(node, Construct):
                if opcode != op.Loop or node.end.exits:
                    continue
            elif opcode == op.FunctionCall:
                if node.args[0] in self.harmless:
                    continue
            elif not EFFECTS[opcode] & WRITES or debug.is_marker(opcode):
                continue
            self.has_effects = True
            self.keep(node)
        exit = region.exit
        if exit.target is None and exit.op != op.Unreachable:
            self.has_effects |= exit.op != op.Return
            self.pending.append(exit)

    def keep(self, node: Node) -> None:
        place = node.mark
        if node.region is None:
            if node.op == op.Variable and node in self.unread:
                self.unread.remove(node)
                self.pending.append(node)
            return
        if place == _LIVE:
            return
        node.mark = _LIVE
        if node.op == op.Parameter:
            self.parameters.append((node, -place))
        else:
            self.pending.append(node)

    def propagate(self) -> None:
        pending = self.pending
        while pending or self.parameters:
            if not pending:
                parameter, place = self.parameters.pop()
                self.keep_parameter(parameter, place)
                continue
            node = pending.pop()
            region = node.region
            if region is not None and region.owner is not None and region.owner.mark != _LIVE:
                self.keep(region.owner)
            if isinstance(node, Construct):
                self.keep_construct(node)
            elif node.op == op.Variable:
                for store in self.stores.get(node, []):
                    self.keep(store)
            else:
                for arg in node.args:
                    self.keep(arg)

    def keep_construct(self, construct: Construct) -> None:
        if construct.op == op.If or construct.op == op.Switch:
            self.keep(construct.args[0])
        self.keep_exits(construct.end)
        for region in construct.regions:
            self.keep_exits(region)

    def keep_exits(self, label: Label) -> None:
        """An exit matters to the constructs that it leaves on its way."""
        for exit in label.exits:
            region = exit.region
            if region is not None and region.owner is not None:
                self.keep(region.owner)

    def keep_parameter(self, parameter: Node, place: int) -> None:
        label = parameter.note
        assert isinstance(label, Label) and label.owner is not None
        owner = label.owner
        self.keep(owner)
        for exit in label.exits:
            self.keep(exit.args[place])
        if label.mark >= 0:
            self.keep(owner.args[label.mark + place])


def _number(label: Label, first: int) -> None:
    """`first` is where the construct's operands give the parameters their first values, or -1."""
    label.mark = first
    for place, parameter in enumerate(label.parameters):
        parameter.note, parameter.mark = label, -place


def _prune(region: Region) -> None:
    nodes: list[Node] = []
    for node in region.nodes:
        if node.mark == _LIVE:
            nodes.append(node)
            if isinstance(node, Construct):
                _prune_parameters(node)
        elif debug.is_marker(node.op) and all(arg.region is None or arg.mark == _LIVE for arg in node.args):
            nodes.append(node)
    region.nodes = nodes


def _prune_parameters(construct: Construct) -> None:
    entered = construct.regions[:1] if construct.op == op.Loop else construct.regions
    parameters = [parameter for region in entered for parameter in region.parameters]
    if parameters:
        fixed = len(construct.args) - len(parameters)
        construct.args = construct.args[:fixed] + _live_values(construct.args[fixed:], parameters)
    _prune_label(construct.end)
    for region in construct.regions:
        _prune_label(region)


def _prune_label(label: Label) -> None:
    parameters = label.parameters
    if any(parameter.mark != _LIVE for parameter in parameters):
        for exit in label.exits:
            exit.args = _live_values(exit.args, parameters)
        label.parameters = _live_values(parameters, parameters)


def _live_values(values: list[Node], parameters: list[Node]) -> list[Node]:
    return [value for place, value in enumerate(values) if parameters[place].mark == _LIVE]
