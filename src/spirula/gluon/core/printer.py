"""Core as text, for reading what the optimizer made."""

from spirula.gluon.core.nodes import Block, Call, Const, Expr, Field, Lambda, Make, Primitive, Switch, Var


def show_core(root: Expr) -> str:
    names: dict[Var, str] = {}

    def show(expr: Expr, indent: str) -> str:
        inner = indent + "    "
        match expr:
            case Var():
                return names.setdefault(expr, f"{expr.name or 't'}_{len(names)}")
            case Const():
                return repr(expr.value)
            case Lambda():
                parameters = " ".join([show(parameter, indent) for parameter in expr.parameters])
                return f"\\{parameters} ->\n{inner}{show(expr.body, inner)}"
            case Field():
                return f"{show(expr.record, indent)}.{expr.key}"
            case Block():
                lines = [f"let {show(name, indent)} = {show(value, inner)}" for name, value in expr.bindings]
                return f"\n{indent}".join([*lines, show(expr.result, indent)])
            case Switch():
                arms = [*[(repr(key), body) for key, body in expr.cases.items()], ("_", expr.default)]
                lines = [f"| {key} ->\n{inner}{show(body, inner)}" for key, body in arms]
                return f"\n{indent}".join([f"match {show(expr.subject, indent)} with", *lines])
        assert isinstance(expr, (Call, Primitive, Make))
        arguments = ", ".join([show(argument, inner) for argument in expr.arguments])
        if isinstance(expr, Make):
            return f"{expr.tag or ''}[{arguments}]"
        return f"{show(expr.function, inner) if isinstance(expr, Call) else '#' + expr.name}({arguments})"

    return show(root, "")
