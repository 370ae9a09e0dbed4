"""The macros that need the types of their arguments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spirula.gluon.check import types
from spirula.gluon.check.scope import FAULTY
from spirula.gluon.check.types import Applied, Row, Type
from spirula.gluon.syntax import tree

if TYPE_CHECKING:
    from spirula.gluon.check.infer import Checker


def check_macro(checker: Checker, macro: tree.Macro) -> Type:
    """Afterwards the macro's value is that of its last argument."""
    checks = {"convert_effect!": _to_effect, "convert_variant!": _to_variant, "lift_io!": _lift_io}
    if macro.name not in checks or not macro.arguments:
        return FAULTY
    return checks[macro.name](checker, macro, checker.instantiate(checker.infer(macro.arguments[-1], None)))


def _to_effect(checker: Checker, macro: tree.Macro, type: Type) -> Type:
    head, arguments = types.spine(type)
    if len(arguments) < 2:
        return checker.report(macro, f"`convert_effect!` needs an open variant `F r a`, not `{type}`")
    label = macro.arguments[0] if len(macro.arguments) == 2 else None
    fields = {label.name: types.apply(head, arguments[:-2])} if isinstance(label, tree.Name) else {}
    return Applied(Row("effect", fields, arguments[-2]), arguments[-1:])


def _to_variant(checker: Checker, macro: tree.Macro, type: Type) -> Type:
    row, arguments = types.spine(types.expand(type))
    if not isinstance(row, Row) or row.sort != "effect":
        return checker.report(macro, f"`convert_variant!` needs an effect `[| ... |] a`, not `{type}`")
    row = types.flatten(row)
    variants = [types.apply(effect, (row.tail, *arguments)) for effect in row.fields.values()]
    if len(variants) == 1:
        return variants[0]
    constructors: dict[str, Type] = {}
    for variant in map(types.structure, variants):
        for name, signature in variant.fields.items() if isinstance(variant, Row) else ():
            if checker.attempt(constructors.setdefault(name, signature), signature):
                return checker.report(macro, f"two effects of `{type}` give the constructor `{name}` different types")
    return Row("variant", constructors, row.tail)


def _lift_io(checker: Checker, macro: tree.Macro, type: Type) -> Type:
    """Writes `{ f = \\x -> lift (module.f x), .. module }`, and checks that.

    The result takes the arguments' place, so a second check of the tree finds the work done.
    """
    row = types.structure(type)
    if len(macro.arguments) == 1:
        return type
    if not isinstance(row, Row) or row.sort != "record":
        return checker.report(macro, f"`lift_io!` needs a record, not `{type}`")
    span = macro.start, macro.end
    module, lift = tree.Symbol("module"), tree.Symbol("lift")

    def name(symbol: tree.Symbol) -> tree.Expression:
        return tree.Name(*span, symbol.name, symbol)

    fields = []
    for label, field in row.fields.items():
        arrows, result = types.signature(field)
        if types.spine(result)[0] is types.IO:
            parameters = [tree.Binder(*span, tree.Symbol("x"), arrow.implicit) for arrow in arrows]
            implicits = [name(parameter.symbol) for parameter in parameters if parameter.implicit]
            given = [name(parameter.symbol) for parameter in parameters if not parameter.implicit]
            call = tree.Apply(*span, tree.Project(*span, name(module), label), implicits, given)
            call = tree.Apply(*span, name(lift), [], [call])
            fields.append(tree.Field(*span, None, label, tree.Lambda(*span, parameters, call) if arrows else call))
    statements: list[tree.Statement] = [
        tree.Let(*span, [tree.Binding(*span, None, tree.Binder(*span, symbol), [], None, value)], False)
        for symbol, value in zip((lift, module), macro.arguments, strict=True)
    ]
    macro.arguments = [tree.Block(*span, statements, tree.Record(*span, fields, name(module)))]
    return checker.infer(macro.arguments[0], None)
