"""Pointing each use of a name at its binding."""

from spirula.gluon.syntax import tree


class Renamer:
    """A name that is not in scope keeps no symbol, and the checker reports it."""

    def __init__(self, visible: dict[str, tree.Symbol]) -> None:
        self.visible = visible
        self.shadowed: list[tuple[str, tree.Symbol | None]] = []

    def _bind(self, pattern: tree.Pattern) -> None:
        for binder in tree.binders(pattern):
            name = binder.symbol.name
            self.shadowed.append((name, self.visible.get(name)))
            self.visible[name] = binder.symbol

    def _leave(self, mark: int) -> None:
        while len(self.shadowed) > mark:
            name, symbol = self.shadowed.pop()
            if symbol is None:
                del self.visible[name]
            else:
                self.visible[name] = symbol

    def _scoped(self, patterns: list[tree.Binder] | list[tree.Pattern], body: tree.Expression) -> None:
        mark = len(self.shadowed)
        for pattern in patterns:
            self._bind(pattern)
        self.visit(body)
        self._leave(mark)

    def visit(self, node: tree.Node) -> None:
        match node:
            case tree.Name():
                node.symbol = self.visible.get(node.name)
            case tree.Lambda():
                self._scoped(node.parameters, node.body)
            case tree.Arm():
                self._scoped([node.pattern], node.body)
            case tree.Let():
                self._let(node)
            case tree.Block():
                mark = len(self.shadowed)
                for child in node.children():
                    self.visit(child)
                self._leave(mark)
            case _:
                for child in node.children():
                    self.visit(child)
                if isinstance(node, tree.Do) and node.pattern:
                    self._bind(node.pattern)

    def _let(self, group: tree.Let) -> None:
        for binding in group.bindings:
            if binding.annotation:
                self.visit(binding.annotation)
        early = group.recursive or bool(group.bindings[0].parameters)
        for binding in group.bindings if early else ():
            self._bind(binding.pattern)
        for binding in group.bindings:
            self._scoped(binding.parameters, binding.value)
        if not early:
            self._bind(group.bindings[0].pattern)
