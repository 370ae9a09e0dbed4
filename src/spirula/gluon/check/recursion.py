"""The rule for recursive values: until one is built, it may only be stored or closed over."""

from collections.abc import Iterator

from spirula.gluon.syntax import tree


def is_function(binding: tree.Binding) -> bool:
    return bool(binding.parameters) or isinstance(tree.unwrap(binding.value), tree.Lambda)


def faults(group: tree.Let) -> Iterator[tuple[tree.Node, str]]:
    values = [binding for binding in group.bindings if not is_function(binding)]
    unbuilt = {binder.symbol for binding in values for binder in tree.binders(binding.pattern)}
    for binding in values:
        mentioned = any(isinstance(node, tree.Name) and node.symbol in unbuilt for node in binding.value.walk())
        last = _last(binding.value)
        if mentioned and not _builds(last):
            yield last, "a recursive value must end in a record, a tuple, a constructor or a lambda"
        else:
            for name in _early_uses(binding.value, set(unbuilt), True):
                yield name, f"`{name.name}` is used before it is built"
        unbuilt -= {binder.symbol for binder in tree.binders(binding.pattern)}


def _last(expression: tree.Expression) -> tree.Expression:
    while isinstance(expression := tree.unwrap(expression), tree.Block):
        expression = expression.result
    return expression


def _builds(expression: tree.Expression) -> bool:
    if isinstance(expression, tree.Apply):
        return isinstance(expression.function, tree.Name) and tree.is_upper(expression.function.name)
    return isinstance(expression, (tree.Record, tree.Tuple, tree.Lambda))


def _early_uses(node: tree.Node, unbuilt: set[tree.Symbol], stored: bool) -> Iterator[tree.Name]:
    if isinstance(node, tree.Name):
        if node.symbol in unbuilt and not stored:
            yield node
    elif not (isinstance(node, tree.Lambda) or (isinstance(node, tree.Binding) and node.parameters)):
        if isinstance(node, tree.Binding) and isinstance(node.value, tree.Name) and node.value.symbol in unbuilt:
            unbuilt.update(binder.symbol for binder in tree.binders(node.pattern))
        for child in node.children():
            yield from _early_uses(child, unbuilt, stored and _stores(node, child))


def _stores(parent: tree.Node, child: tree.Node) -> bool:
    if isinstance(parent, tree.Record):
        return child is not parent.base
    if isinstance(parent, tree.Binding):
        return isinstance(parent.pattern, tree.Binder)
    holders = (tree.Block, tree.Let, tree.Field, tree.Array)
    return isinstance(parent, holders) or (isinstance(parent, tree.Expression) and _builds(parent))
