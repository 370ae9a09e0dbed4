"""Syntax on one line, for the formatter."""

from spirula.gluon.check.printer import show_name
from spirula.gluon.syntax import tree

# In the text of something that must take several lines.
BREAK = "\0"


class Flat:
    def __init__(self, text: str) -> None:
        self.text = text
        self.known: dict[tree.Node, str] = {}

    def of(self, node: tree.Node) -> str:
        if node not in self.known:
            text = self._type(node) if isinstance(node, tree.TypeSyntax) else self._other(node)
            # Long ones will be broken anyway, and keeping them would take quadratic space.
            self.known[node] = text if len(text) < 1000 or not any(node.children()) else BREAK
        return self.known[node]

    def joined(self, nodes: list[tree.Node] | tuple[tree.Node, ...], separator: str = " ") -> str:
        return separator.join([self.of(node) for node in nodes])

    def brackets(self, node: tree.Node) -> tuple[str, list[tree.Node], str, tree.Node | None, str] | None:
        """For a list in brackets: the opener, the items, what leads to a last part and that part, and the closer."""
        match node:
            case tree.Tuple() | tree.TuplePattern() | tree.TupleType():
                return "(", [*node.items], "", None, ")"
            case tree.Array():
                return "[", [*node.items], "", None, "]"
            case tree.Record():
                return "{", [*node.fields], ".. ", node.base, "}"
            case tree.RecordPattern():
                return "{", [*node.fields], "", node.implicits, "}"
            case tree.RowType():
                return (
                    ("[|", [*node.fields], "| ", node.tail, "|]")
                    if node.effect
                    else ("{", [*node.fields], "| ", node.tail, "}")
                )
        return None

    def _bracketed(self, node: tree.Node) -> str:
        parts = self.brackets(node)
        assert parts
        opener, items, lead, last, closer = parts
        text = self.joined(items, ", ")
        if last:
            text += ("" if not items else " " if lead == "| " else ", ") + lead + self.of(last)
        if opener == "[|" and not text:
            return "[| |]"
        padding = " " * (opener[-1] in "{|" and bool(text))
        return f"{opener}{padding}{text}{padding}{closer}"

    def head(self, node: tree.Node) -> str:
        """What comes before the last part of a field, lambda or quantifier."""
        match node:
            case tree.Lambda():
                return f"\\{self.joined((*node.parameters,))} ->"
            case tree.ForallType():
                return f"forall {' '.join(node.variables)} ."
            case tree.FieldType() if not tree.is_upper(node.name):
                return f"{show_name(node.name)} :"
            case tree.FieldType():
                return " ".join([node.name, *map(self.of, node.parameters), *["="] * bool(node.type)])
        assert isinstance(node, (tree.Field, tree.FieldPattern))
        return show_name(node.name) + " =" * bool(last_part(node))

    def _other(self, node: tree.Node) -> str:
        match node:
            case tree.Literal() | tree.LiteralPattern():
                return self.text[node.start : node.end]
            case tree.Name():
                return show_name(node.name)
            case tree.Binder():
                return "?" if node.symbol.name == "?" else "?" * node.implicit + show_name(node.symbol.name)
            case tree.Project():
                return f"{self.of(node.record)}{' ' * isinstance(node.record, tree.Literal)}.{show_name(node.name)}"
            case tree.Apply() | tree.Macro() | tree.Infix():
                first, rest = self.chain(node)
                return " ".join([self.of(first), *[lead + self.of(part) for lead, part in rest]])
            case tree.If():
                return f"if {self.of(node.condition)} then {self.of(node.then)} else {self.of(node.otherwise)}"
            case tree.ConstructorPattern():
                return " ".join([node.name, *map(self.pattern_atom, node.arguments)])
            case tree.AsPattern():
                return f"{self.of(node.binder)} @ {self.pattern_atom(node.pattern)}"
            case tree.TypeParameter():
                return f"({node.name} : {self.of(node.kind)})" if node.kind else node.name
            case tree.ConstructorType() if node.signature:
                return f"| {node.name} : {self.of(node.signature)}"
            case tree.ConstructorType():
                return " ".join(["|", node.name, *map(self.of, node.arguments)])
            case tree.Match() | tree.Block():
                return BREAK
        return self._headed(node)

    def _headed(self, node: tree.Node) -> str:
        if self.brackets(node):
            return self._bracketed(node)
        last = last_part(node)
        return f"{self.head(node)} {self.of(last)}" if last else self.head(node)

    def pattern_atom(self, pattern: tree.Pattern) -> str:
        is_compound = isinstance(pattern, tree.AsPattern) or bool(getattr(pattern, "arguments", None))
        return f"({self.of(pattern)})" if is_compound else self.of(pattern)

    def chain(self, node: tree.Apply | tree.Macro | tree.Infix) -> tuple[tree.Node, list[tuple[str, tree.Node]]]:
        """The first part, and each later one with the text that leads to it."""
        if isinstance(node, tree.Infix):
            pairs = zip(node.operators, node.operands[1:], strict=True)
            return node.operands[0], [(f"{operator.name} ", operand) for operator, operand in pairs]
        arguments: list[tuple[str, tree.Node]] = [("", argument) for argument in node.arguments]
        if isinstance(node, tree.Macro):
            return tree.Name(node.start, node.start, node.name), arguments
        return node.function, [("?", argument) for argument in node.implicits] + arguments

    def argument_type(self, arrow: tree.FunctionType) -> str:
        return f"[{self.of(arrow.argument)}]" if arrow.implicit else self.of(arrow.argument)

    def _type(self, node: tree.TypeSyntax) -> str:
        match node:
            case tree.TypeName():
                return show_name(node.name)
            case tree.TypeProjection():
                return ".".join([node.root.name, *node.path])
            case tree.TypeApply():
                return self.joined((node.head, *node.arguments))
            case tree.FunctionType():
                return f"{self.argument_type(node)} -> {self.of(node.result)}"
            case tree.VariantType():
                return " ".join(
                    [*map(self.of, node.constructors), *([f".. {self.of(node.tail)}"] if node.tail else [])]
                )
        return self._headed(node)


def last_part(node: tree.Node) -> tree.Node | None:
    """What follows `Flat.head`. A field whose value has its own name has none."""
    match node:
        case tree.Lambda() | tree.ForallType():
            return node.body
        case tree.FieldType():
            return node.type
        case tree.Field():
            return None if isinstance(node.value, tree.Name) and node.value.name == node.name else node.value
        case tree.FieldPattern():
            return (
                None
                if isinstance(node.pattern, tree.Binder) and node.pattern.symbol.name == node.name
                else node.pattern
            )
    return None
