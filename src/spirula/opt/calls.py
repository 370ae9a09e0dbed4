"""The call graph: what is reached, in which order to work, and how often each function is used."""

from __future__ import annotations

from spirula.hints import final
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.generated_enums import LinkageType
from spirula.ir.module import Module
from spirula.ir.nodes import Function, Node
from spirula.ir.release import release_functions


def is_exported(node: Node) -> bool:
    linkage = node.decoration(Kind.LinkageAttributes)
    return linkage is not None and linkage.literals[-1] != LinkageType.Import


@final
class CallGraph:
    def __init__(self, module: Module) -> None:
        # Functions that must stay although nothing calls them, and the number of calls to each function.
        self.kept: set[Node] = set()
        self.call_counts: dict[Node, int] = {}
        self.callees: dict[Function, list[Function]] = {}
        # The reached functions, each after those that it calls, except where calls form a cycle.
        self.order: list[Function] = []
        self.recursive: set[Node] = set()
        roots: list[Node] = [entry.function for entry in module.entry_points]
        roots += [function for function in module.functions if is_exported(function)]
        for node in module.trailer + module.globals:
            if node.args:
                roots += [arg for arg in node.args if arg.op == op.Function and not debug.is_description(node)]
        self.kept.update(roots)
        for root in roots:
            if isinstance(root, Function) and root not in self.callees:
                self.visit(root)

    def visit(self, root: Function) -> None:
        active = {root}
        stack = [(root, list(self.scan(root)))]
        while stack:
            function, remaining = stack[-1]
            if not remaining:
                self.order.append(function)
                active.remove(function)
                stack.pop()
                continue
            callee = remaining.pop()
            if callee in active:
                self.recursive.add(callee)
            elif callee not in self.callees:
                active.add(callee)
                stack.append((callee, list(self.scan(callee))))

    def scan(self, function: Function) -> list[Function]:
        callees: list[Function] = []
        self.callees[function] = callees
        for region in function.regions():
            for node in region.nodes:
                # No common operation before these takes a function.
                if node.op == op.FunctionCall or node.op == op.ExtInst or op.EnqueueKernel <= node.op < op.GLSL_BASE:
                    for arg in node.args:
                        if isinstance(arg, Function):
                            callees.append(arg)
                            self.call_counts[arg] = self.call_counts.get(arg, 0) + 1
                            if node.op != op.FunctionCall:
                                self.kept.add(arg)
        return callees


def remove_dead_functions(module: Module) -> CallGraph:
    graph = CallGraph(module)
    dead = {function for function in module.functions if function not in graph.callees}
    if dead:
        module.functions = [function for function in module.functions if function not in dead]
        forget(module, set(dead))
        release_functions(module, list(dead))
    return graph


def forget(module: Module, gone: set[Node]) -> None:
    """Make the debug information say nothing where it named one of these."""
    for node in module.globals:
        if debug.is_extended(node) and any(arg in gone for arg in node.args):
            nothing = module.declare(op.ExtInst, module.void, node.args[:1], (debug.INFO_NONE,))
            node.args = [nothing if arg in gone else arg for arg in node.args]
