"""The rule for recursive values: until one is built, it may only be stored or closed over."""

from collections.abc import Iterator

from spirula.gluon.syntax import tree


def is_function(binding: tree.Binding) -> bool:
    return bool(binding.parameters) or isinstance(tree.unwrap(binding.value), tree.Lambda)


def faults(group: tree.Let) -> Iterator[tuple[tree.Node, str]]:
    values = [binding for binding in group.bindings if not is_function(binding)]
    unbuilt = {binder.symbol for binding in values for binder in tree.binders(binding.pattern)}
    for binding in values:
        last = tree.last_expression(binding.value)
        if _mentions(binding, unbuilt) and not _builds(last):
            yield last, "a recursive value must end in a record, a tuple, a constructor or a lambda"
        else:
            for name in _early_uses(binding.value, _with_dependents(unbuilt, group), True):
                yield name, f"`{name.name}` is used before it is built"
        unbuilt -= {binder.symbol for binder in tree.binders(binding.pattern)}


def _mentions(binding: tree.Binding, symbols: set[tree.Symbol]) -> bool:
    return any(isinstance(node, tree.Name) and node.symbol in symbols for node in binding.value.walk())


def _with_dependents(unbuilt: set[tree.Symbol], group: tree.Let) -> set[tree.Symbol]:
    """The group's functions that mention an unbuilt value cannot be called yet either."""
    functions = [binding for binding in group.bindings if is_function(binding) and _mentions(binding, unbuilt)]
    return unbuilt | {binder.symbol for binding in functions for binder in tree.binders(binding.pattern)}


def _builds(expression: tree.Expression) -> bool:
    if isinstance(expression, tree.Apply):
        return isinstance(expression.function, tree.Name) and tree.is_upper(expression.function.name)
    return isinstance(expression, (tree.Record, tree.Tuple, tree.Lambda))


def _early_uses(node: tree.Node, unbuilt: set[tree.Symbol], stored: bool) -> Iterator[tree.Name]:
    if isinstance(node, tree.Name):
        if node.symbol in unbuilt and not stored:
            yield node
        return
    if isinstance(node, tree.Binding) and (is_function(node) or isinstance(node.value, tree.Name)):
        if _mentions(node, unbuilt):
            unbuilt.update(binder.symbol for binder in tree.binders(node.pattern))
    if not (isinstance(node, tree.Lambda) or (isinstance(node, tree.Binding) and node.parameters)):
        for child in node.children():
            yield from _early_uses(child, unbuilt, stored and _stores(node, child))


def _stores(parent: tree.Node, child: tree.Node) -> bool:
    if isinstance(parent, tree.Record):
        return child is not parent.base
    if isinstance(parent, tree.Binding):
        return isinstance(parent.pattern, tree.Binder)
    holders = (tree.Block, tree.Let, tree.Field, tree.Array)
    return isinstance(parent, holders) or (isinstance(parent, tree.Expression) and _builds(parent))
