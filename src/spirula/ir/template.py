"""A module that is specialized many times and read once."""

from __future__ import annotations

from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type


@final
class _Saved:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.op = node.op
        self.args = list(node.args)
        self.literals = node.literals
        self.bits = node.bits
        self.decorations = node.decorations

    def restore(self) -> None:
        node = self.node
        node.op, node.args, node.literals = self.op, list(self.args), self.literals
        node.bits, node.decorations = self.bits, self.decorations
        if isinstance(node, Type):
            node.derive()


@final
class Template:
    """Lends out `module`, which must be a result of `-O`.

    A sweep leaves the body that it copies as it was, so the bodies need no copy of their own. Until they are swept,
    nothing in them may change but the uses of specialization constants.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        module.lent_bodies.update([function.body for function in module.functions])
        self.globals = list(module.globals)
        self.functions = [(function, function.body, list(function.variables)) for function in module.functions]
        self.interfaces = [list(entry.interface) for entry in module.entry_points]
        self.interned = module._interned.copy()
        self.scalars = {type: known.copy() for type, known in module._scalars.items()}
        nodes = [node for node in module.globals if node.args or _is_specializable(node)]
        for function in module.functions:
            nodes.extend([node for node in function.nodes() if any(_is_specializable(arg) for arg in node.args)])
        self.saved = [_Saved(node) for node in nodes]

    def restore(self) -> None:
        module = self.module
        module.globals, module.functions = list(self.globals), []
        for function, body, variables in self.functions:
            function.body, function.variables = body, list(variables)
            module.functions.append(function)
        for index, entry in enumerate(module.entry_points):
            entry.interface = list(self.interfaces[index])
        module._interned = self.interned.copy()
        module._scalars = {type: known.copy() for type, known in self.scalars.items()}
        for saved in self.saved:
            saved.restore()


def _is_specializable(node: Node) -> bool:
    return op.SpecConstantTrue <= node.op <= op.SpecConstantOp
