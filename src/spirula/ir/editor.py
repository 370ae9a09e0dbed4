"""Walking and editing functions, for passes that change a node at a time. See docs/python-api.md."""

from __future__ import annotations

from spirula.hints import Iterator, final
from spirula.ir import generated_opcodes as op
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Exit, Function, Label, Node, Region, Type


@final
class Editor:
    """The place of one node in a walk. New nodes are not walked."""

    def __init__(self, module: Module, function: Function) -> None:
        self.module = module
        self.function = function
        self.node: Node = function
        self.replacements: dict[Node, Node] = {}
        self.earlier: list[Node] = []
        self.later: list[Node] = []
        self.is_removed = False

    def before(self, opcode: int, type: Type, *args: Node, literals: tuple[int, ...] = ()) -> Node:
        """Add an operation in front of the node, after those already added there."""
        return self.insert(Node(opcode, type, list(args), literals))

    def after(self, opcode: int, type: Type, *args: Node, literals: tuple[int, ...] = ()) -> Node:
        """Add an operation behind the node, which must not be an exit."""
        self.before(opcode, type, *args, literals=literals)
        self.later.append(self.earlier.pop())
        return self.later[-1]

    def insert(self, new: Node) -> Node:
        """Put a finished node or construct in front of the node."""
        new.region, new.location = self.node.region, self.node.location
        for result in new.end.parameters if isinstance(new, Construct) else []:
            result.region = new.region
        self.earlier.append(new)
        return new

    def redirect(self, value: Node) -> None:
        """Make later uses of the node use `value`."""
        self.replacements[self.node] = value

    def replace(self, value: Node) -> None:
        self.redirect(value)
        self.remove()

    def remove(self) -> None:
        self.is_removed = True


def edit(module: Module, only: Function | None = None) -> Iterator[tuple[Node, Editor]]:
    """Each node and exit, after all that it uses. Edits take effect as each region is finished, so walk to the end."""
    for function in module.functions if only is None else [only]:
        editor = Editor(module, function)
        replacements = editor.replacements
        for region in function.regions():
            nodes: list[Node] = []
            for node in region.nodes + [region.exit]:
                if replacements:
                    node.args = [replacements.get(arg, arg) for arg in node.args]
                editor.node, editor.is_removed = node, False
                yield node, editor
                if editor.earlier:
                    nodes.extend(editor.earlier)
                    editor.earlier = []
                if not editor.is_removed and not isinstance(node, Exit):
                    nodes.append(node)
                if editor.later:
                    nodes.extend(editor.later)
                    editor.later = []
            region.nodes = nodes


def all_declarations(module: Module) -> list[Node]:
    """Every module-level node that the module lists or uses, except functions. Passes make some that are not listed."""
    found = dict.fromkeys(module.globals)
    for node in all_nodes(module) + module.modes + [one for function in module.functions for one in function.variables]:
        found[node.type] = None
        for argument in node.args:
            if argument.region is None:
                found[argument] = None
    pending = list(found)
    for node in pending:
        for used in [node.type, *node.args]:
            if used not in found:
                found[used] = None
                pending.append(used)
    return [node for node in found if node.op != op.Function and node.region is None]


def all_nodes(module: Module) -> list[Node]:
    return [node for function in module.functions for node in function.nodes()]


def users_of(nodes: list[Node]) -> dict[Node, list[Node]]:
    """For each value that these nodes use, the ones that do, once for each use."""
    users: dict[Node, list[Node]] = {}
    for node in nodes:
        for arg in node.args:
            users.setdefault(arg, []).append(node)
    return users


def remove_if_unused(module: Module, candidates: set[Node]) -> None:
    """Drop those of the nodes that only others of them use."""
    for function in module.functions if candidates else []:
        pending = [arg for node in function.nodes() if node not in candidates for arg in node.args if arg in candidates]
        needed = set(pending)
        while pending:
            fresh = [arg for arg in pending.pop().args if arg in candidates and arg not in needed]
            needed.update(fresh)
            pending.extend(fresh)
        for region in function.regions():
            region.nodes = [node for node in region.nodes if node not in candidates or node in needed]


def nodes_in(construct: Construct) -> list[Node]:
    """Every node and exit inside, at any depth."""
    nodes: list[Node] = [construct]
    for node in nodes:
        for region in node.regions if isinstance(node, Construct) else []:
            nodes.extend(region.nodes)
            nodes.append(region.exit)
    return nodes[1:]


def enclosing(node: Node) -> list[Region]:
    """The regions that the node is in, innermost first."""
    regions: list[Region] = []
    region = node.region
    while region is not None:
        regions.append(region)
        region = region.parent()
    return regions


@final
class Cloner:
    """Copies nodes. What is not in `values` or `labels` is shared with the original."""

    def __init__(self) -> None:
        self.values: dict[Node, Node] = {}
        self.labels: dict[Label, Label] = {}

    def arguments(self, old: Node) -> list[Node]:
        return [self.values.get(arg, arg) for arg in old.args]

    def node(self, old: Node, into: Region) -> Node:
        """Append a copy."""
        new: Node
        if isinstance(old, Construct):
            new = construct = Construct(old.op, old.type, self.arguments(old), old.literals)
            into.append(new)
            self.label(old.end, construct.end, into)
            for region in old.regions:
                copy = construct.add_region()
                copy.cases, copy.is_default = list(region.cases), region.is_default
                self.label(region, copy, copy)
            for index, region in enumerate(old.regions):
                self.contents(region, construct.regions[index])
        else:
            new = into.append(Node(old.op, old.type, self.arguments(old), old.literals))
        new.decorations, new.location = old.decorations, old.location
        self.values[old] = new
        return new

    def label(self, old: Label, new: Label, visible_in: Region) -> None:
        """Give `new` parameters like those of `old`, and send exits there."""
        self.labels[old] = new
        for parameter in old.parameters:
            copy = self.values[parameter] = Node(op.Parameter, parameter.type, [])
            copy.region, copy.decorations = visible_in, parameter.decorations
            new.parameters.append(copy)

    def contents(self, old: Region, into: Region) -> None:
        for node in old.nodes:
            self.node(node, into)
        target = old.exit.target
        exit = Exit(old.exit.op, old.exit.type, self.arguments(old.exit), target and self.labels.get(target, target))
        exit.literals, exit.location = old.exit.literals, old.exit.location
        into.end_with(exit)
