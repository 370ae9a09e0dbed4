"""Grouping chains of operators by their fixities."""

import re

from spirula.gluon.errors import Diagnostic, Source
from spirula.gluon.expand.metadata import Metadata
from spirula.gluon.syntax import tree

_Fixity = tuple[str, int]

# For the built-in operators, and for a standard one that comes out of a record that is only known by its type.
_STANDARD: dict[str, _Fixity] = {
    name: (side, level)
    for side, level, names in (
        ("left", 7, "* /"),
        ("left", 6, "+ -"),
        ("left", 4, "== /= < <= > >="),
        ("right", 3, "&&"),
        ("right", 2, "||"),
    )
    for name in names.split()
}
_PRIMITIVE_PREFIX = re.compile(r"^#[A-Za-z]+")


class Reparser:
    def __init__(self, source: Source, metadata: dict[tree.Symbol, Metadata]) -> None:
        self.source = source
        self.metadata = metadata
        self.errors: list[Diagnostic] = []
        self.fallback = dict(_STANDARD)

    def run(self, expression: tree.Expression) -> None:
        chains = []
        for node in expression.walk():
            if isinstance(node, tree.Infix):
                chains.append(node)
            elif isinstance(node, (tree.Binding, tree.Field, tree.FieldType)):
                self._check_declaration(node)
        for chain in chains:
            self._group(chain)

    def _report(self, place: tree.Node, message: str, *notes: str) -> None:
        self.errors.append(Diagnostic(self.source, place.start, place.end, message, *notes))

    def _check_declaration(self, node: tree.Binding | tree.Field | tree.FieldType) -> None:
        for attribute in node.header.attributes if node.header else ():
            if attribute.name == "infix":
                fixity = _parse(attribute.arguments)
                if fixity is None:
                    self._report(attribute, "write this as `#[infix(left, 6)]` or `#[infix(right, 6)]`")
                elif isinstance(node, tree.FieldType):
                    self.fallback[node.name] = fixity
        if isinstance(node, tree.Binding) and isinstance(node.pattern, tree.Binder):
            symbol = node.pattern.symbol
            if tree.is_operator(symbol.name) and "infix" not in self.metadata[symbol].attributes:
                if node.parameters or symbol.name not in self.fallback:
                    self._no_fixity(node.pattern, symbol.name)
                    self.fallback.setdefault(symbol.name, ("left", 9))

    def _no_fixity(self, place: tree.Node, name: str) -> None:
        self._report(place, f"the operator `{name}` has no fixity", "declare one, as in `#[infix(left, 6)]`")

    def _fixity(self, operator: tree.Name) -> _Fixity:
        metadata = self.metadata.get(operator.symbol) if operator.symbol else None
        declared = _parse(metadata.attributes.get("infix", ())) if metadata else None
        fixity = declared or self.fallback.get(_PRIMITIVE_PREFIX.sub("", operator.name))
        if fixity is None and operator.symbol:
            self._no_fixity(operator, operator.name)
        return fixity or ("left", 9)

    def _group(self, chain: tree.Infix) -> None:
        operands = chain.operands[:1]
        waiting: list[tuple[tree.Name, str, int]] = []

        def reduce() -> None:
            pair = operands[-2:]
            operands[-2:] = [tree.Infix(pair[0].start, pair[1].end, pair, [waiting.pop()[0]])]

        for operator, operand in zip(chain.operators, chain.operands[1:], strict=True):
            side, level = self._fixity(operator)
            while waiting and waiting[-1][2] >= level:
                before, its_side, its_level = waiting[-1]
                if its_level == level and its_side != side:
                    names = f"`{before.name}` and `{operator.name}`"
                    self._report(operator, f"{names} have one precedence but group differently; add parentheses")
                elif its_level == level and side == "right":
                    break
                reduce()
            waiting.append((operator, side, level))
            operands.append(operand)
        while len(waiting) > 1:
            reduce()
        chain.operands, chain.operators = operands, [waiting[0][0]]


def _parse(arguments: tuple[str, ...]) -> _Fixity | None:
    if len(arguments) == 2 and arguments[0] in ("left", "right") and re.fullmatch("[0-9]{1,9}", arguments[1]):
        return arguments[0], int(arguments[1])
    return None
