"""The formatter. It keeps comments, single blank lines, and the choice to open a list or a value on a new line."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from spirula.errors import InternalError
from spirula.gluon.errors import CompileError, Source
from spirula.gluon.syntax import tree
from spirula.gluon.syntax.parser import Parser
from spirula.gluon.tools.flat import BREAK, Flat, last_part

WIDTH = 100
STEP = 4
_MAX_ROUNDS = 5
_SIMPLE = re.compile(r"[\w'.-]+|\([^\w\s()]+\)")


def format_source(source: Source) -> str:
    """The result is parsed again, and must be the same program with the same comments."""
    parser, root = _parse(source)
    text, essence = source.text, _essence(parser, root)
    # The author's line breaks steer the layout, so one that is dropped can change the next round's.
    for _ in range(_MAX_ROUNDS):
        before, text = text, _Writer(text, parser, root).file(root)
        if text == before:
            return text
        try:
            parser, root = _parse(Source(source.name, text))
        except CompileError:
            break
        if _essence(parser, root) != essence:
            break
    raise InternalError("formatting would change this program, so it is left as it is", source.path)


def _parse(source: Source) -> tuple[Parser, tree.Expression]:
    parser = Parser(source)
    root = parser.module()
    if parser.errors:
        raise CompileError(parser.errors)
    return parser, root


def _essence(parser: Parser, root: tree.Expression) -> list[object]:
    def facts(node: tree.Node) -> Iterator[object]:
        for name, value in vars(node).items():
            if name not in ("start", "end") and not isinstance(value, tree.Node):
                yield len(value) if isinstance(value, list) else repr(getattr(value, "name", value))

    return [[(type(node), *facts(node)) for node in root.walk()], [comment.value for comment in parser.lexer.comments]]


class _Writer:
    def __init__(self, text: str, parser: Parser, root: tree.Expression) -> None:
        self.text = text
        self.flat = Flat(text)
        self.lines: list[str] = []
        # Comments, doc comments and attributes: each goes before the first line that starts after it.
        notes = [(token.start, token.end, True) for token in parser.lexer.comments]
        notes += [(token.start, token.end, False) for token in parser.tokens if token.kind == "doc"]
        attributes = [node for node in root.walk() if isinstance(node, tree.Attribute)]
        inside = {position for attribute in attributes for position in range(attribute.start, attribute.end)}
        notes = [note for note in notes if note[0] not in inside]
        self.notes = sorted(notes + [(attribute.start, attribute.end, False) for attribute in attributes])
        self.starts = [token.start for token in parser.tokens]
        self.done = 0
        self.ends_in_comment = False

    def file(self, root: tree.Expression) -> str:
        self.block(root, 0)
        self.write_notes(len(self.text), 0)
        return "\n".join(self.lines) + "\n"

    def write(self, text: str) -> None:
        self.lines[-1] += text

    def space_before(self, position: int) -> str:
        start = position
        while start and self.text[start - 1].isspace():
            start -= 1
        return self.text[start:position]

    def new_line(self, indent: int, position: int | None = None) -> None:
        opens = not self.lines or len(self.lines[-1]) - len(self.lines[-1].lstrip()) < indent
        if position is not None and not opens and self.space_before(position).count("\n") > 1:
            self.lines.append("")
        self.lines.append(" " * indent)
        self.ends_in_comment = False

    def write_notes(self, position: int, indent: int) -> None:
        while self.done < len(self.notes) and self.notes[self.done][0] < position:
            start, end, may_trail = self.notes[self.done]
            if may_trail and self.lines and not self.ends_in_comment and "\n" not in self.space_before(start):
                self.write(" ")
            else:
                self.new_line(indent, start)
            self.write(self.text[start:end].rstrip())
            self.ends_in_comment = not self.text.startswith("/*", start) or not may_trail
            self.done += 1

    def line_for(self, position: int, indent: int) -> None:
        self.write_notes(position, indent)
        self.new_line(indent, position)

    def has_notes(self, start: int, end: int) -> bool:
        index = max(self.done, bisect_left(self.notes, (start,)))
        return index < len(self.notes) and self.notes[index][0] < end

    def room(self) -> int:
        return WIDTH - len(self.lines[-1].rpartition("\n")[2])

    def is_opened(self, node: tree.Node) -> bool:
        """Whether the author began a list's items, or a part of an `if` or lambda, on a new line."""
        if isinstance(node, tree.If):
            return "\n" in self.text[node.condition.end : node.otherwise.start]
        if isinstance(node, tree.Lambda):
            return "\n" in self.space_before(node.body.start)
        if isinstance(node, tree.VariantType):
            return "\n" in self.space_before(node.start)
        parts = self.flat.brackets(node)
        return bool(parts and parts[1] and "\n" in self.text[node.start : parts[1][0].start])

    def fits(self, node: tree.Node, used: int = 0) -> bool:
        text = self.flat.of(node)
        if BREAK in text and not isinstance(node, tree.Literal):
            return False
        if len(text.partition("\n")[0]) + used >= self.room() or self.has_notes(node.start + 1, node.end):
            return False
        return not any(self.is_opened(part) for part in node.walk())

    def block(self, node: tree.Node, indent: int) -> None:
        """Each statement, and the result, on a line of its own."""
        for statement in node.statements if isinstance(node, tree.Block) else ():
            self.statement(statement, indent)
        result = node.result if isinstance(node, tree.Block) else node
        self.line_for(self.start_of(result), indent)
        self.node(result, indent)

    def start_of(self, node: tree.Node) -> int:
        """Where a node's own text starts, after any documentation."""
        header = getattr(node, "header", None)
        return node.start if header is None else self.starts[bisect_left(self.starts, header.end)]

    def statement(self, statement: tree.Statement, indent: int) -> None:
        if isinstance(statement, tree.Do):
            self.line_for(statement.start, indent)
            if statement.pattern:
                self.write("do ")
                self.node(statement.pattern, indent)
                self.rest_of_binding(statement.annotation, statement.value, indent)
            else:
                self.write("seq" * bool(statement.keyword))
                (self.follow if statement.keyword else self.node)(statement.value, indent)
            return
        assert isinstance(statement, (tree.Let, tree.TypeGroup))
        is_alone = len(statement.bindings) == 1
        if statement.recursive and not is_alone:
            self.line_for(statement.start, indent)
            self.write("rec")
        for binding in statement.bindings:
            self.write_notes(binding.start, indent)
            has_header = binding.header is not None
            self.new_line(indent, statement.start if is_alone and not has_header else binding.start)
            self.write("rec " * (statement.recursive and is_alone))
            self.binding(binding, indent)
        if statement.recursive:
            self.new_line(indent)
            self.write("in")

    def binding(self, binding: tree.Binding | tree.TypeBinding, indent: int) -> None:
        parameters = "".join([f" {self.flat.of(parameter)}" for parameter in binding.parameters])
        if isinstance(binding, tree.TypeBinding):
            self.write(f"type {binding.name}{parameters} =")
            self.follow(binding.body, indent)
            return
        self.write("let ")
        self.node(binding.pattern, indent)
        self.write(parameters)
        self.rest_of_binding(binding.annotation, binding.value, indent)

    def rest_of_binding(self, annotation: tree.TypeSyntax | None, value: tree.Expression, indent: int) -> None:
        if annotation:
            self.write(" : ")
            self.node(annotation, indent + STEP, 2)
        self.write(" =")
        self.follow(value, indent)

    def can_hang(self, node: tree.Node, used: int) -> bool:
        """Whether it can start on this line and go on below, with nothing after its closing bracket."""
        if isinstance(node, tree.Lambda):
            return used + len(self.flat.head(node)) < self.room()
        if isinstance(node, tree.Tuple) and len(node.items) == 1 and self.hugs(node, node.items[0]):
            return self.can_hang(node.items[0], used + 1)
        if isinstance(node, (tree.Apply, tree.Infix)):
            first, rest = self.flat.chain(node)
            for lead, part in [("", first), *rest[:-1]]:
                if not self.fits(part, used + len(lead)):
                    return False
                used += len(lead + self.flat.of(part)) + 1
            return not self.has_notes(node.start, rest[-1][1].start) and self.can_hang(
                rest[-1][1], used + len(rest[-1][0])
            )
        parts = self.flat.brackets(node)
        return bool(parts and (parts[1] or parts[3])) and used + 2 < self.room()

    def hugs(self, parentheses: tree.Node, inner: tree.Node) -> bool:
        """Whether parentheses stay on the first and last line of what they hold."""
        has_lines = isinstance(inner, (tree.Block, tree.Match, tree.If, tree.VariantType))
        return not (has_lines or self.is_opened(parentheses) or self.has_notes(parentheses.start, inner.start))

    def follow(self, node: tree.Node, indent: int) -> None:
        """What comes after `=` or `->`: on the same line if the author had it there and it can be."""
        if "\n" not in self.space_before(node.start) and not self.has_notes(0, node.start):
            below = len(self.flat.of(node)) + indent + STEP < WIDTH and not self.flat.brackets(node)
            is_plain = below and BREAK not in self.flat.of(node) and not any(map(self.is_opened, node.walk()))
            if self.fits(node, 1) or (not is_plain and self.can_hang(node, 1)):
                self.write(" ")
                return self.node(node, indent)
        self.block(node, indent + STEP)

    def node(self, node: tree.Node, indent: int, reserved: int = 0) -> None:
        """Write from the current place. Further lines are indented from `indent`."""
        if self.fits(node, reserved):
            return self.write(self.flat.of(node))
        match node:
            case tree.Block():
                self.block(node, indent + STEP)
            case tree.If():
                self.conditional(node, indent)
            case tree.Match():
                self.write("match")
                self.follow(node.subject, indent)
                self.write(" with")
                for arm in node.arms:
                    self.line_for(arm.start, indent)
                    self.write("| ")
                    self.node(arm.pattern, indent + STEP, 3)
                    self.write(" ->")
                    self.follow(arm.body, indent)
            case tree.Apply() | tree.Macro() | tree.Infix():
                self.chain(node, indent)
            case tree.Project():
                self.node(node.record, indent + STEP)
                self.write(f"{' ' * isinstance(node.record, tree.Literal)}.{self.flat.of(tree.Name(0, 0, node.name))}")
            case tree.AsPattern() if self.flat.brackets(node.pattern):
                self.write(f"{self.flat.of(node.binder)} @ ")
                self.node(node.pattern, indent)
            case tree.FunctionType():
                self.arrows(node, indent)
            case tree.VariantType():
                self.variant(node, indent)
            case _ if self.flat.brackets(node):
                self.bracketed(node, indent)
            case _ if last := last_part(node):
                self.write(self.flat.head(node))
                self.follow(last, indent)
            case _:
                self.write(self.flat.of(node))

    def conditional(self, node: tree.If, indent: int) -> None:
        self.write("if ")
        self.node(node.condition, indent + STEP, 5)
        self.write(" then")
        self.branch(node.then, indent)
        self.new_line(indent)
        self.write("else")
        if isinstance(node.otherwise, tree.If) and not self.has_notes(0, node.otherwise.start):
            self.write(" ")
            self.conditional(node.otherwise, indent)
        else:
            self.branch(node.otherwise, indent)

    def branch(self, node: tree.Expression, indent: int) -> None:
        if self.fits(node, 1):
            self.follow(node, indent)
        else:
            self.block(node, indent + STEP)

    def chain(self, node: tree.Apply | tree.Macro | tree.Infix, indent: int) -> None:
        first, rest = self.flat.chain(node)
        hangs = self.can_hang(node, 0) or (isinstance(node, tree.Macro) and len(rest) == 1)
        self.node(first, indent if hangs else indent + STEP)
        for lead, part in rest:
            if hangs:
                self.write(" ")
            else:
                self.write_notes(part.start, indent + STEP)
                self.new_line(indent + STEP)
            self.write(lead)
            self.node(part, indent if hangs else indent + STEP)

    def arrows(self, node: tree.TypeSyntax, indent: int) -> None:
        while isinstance(node, tree.FunctionType):
            if node.implicit:
                self.write(self.flat.argument_type(node))
            else:
                self.node(node.argument, indent)
            node = node.result
            self.write_notes(node.start, indent + STEP)
            self.new_line(indent + STEP)
            self.write("-> ")
        self.node(node, indent + STEP)

    def variant(self, node: tree.VariantType, indent: int) -> None:
        parts: list[tree.Node] = [*node.constructors, *([node.tail] if node.tail else [])]
        for part in parts:
            if part is not parts[0]:
                self.line_for(part.start, indent)
            self.write(".. " * (part is node.tail) + self.flat.of(part))

    def bracketed(self, node: tree.Node, indent: int) -> None:
        parts = self.flat.brackets(node)
        assert parts
        opener, items, lead, last, closer = parts
        self.write(opener)
        is_parenthesis = opener == "(" and len(items) == 1
        if is_parenthesis and self.hugs(node, items[0]):
            self.node(items[0], indent)
            return self.write(closer)
        # Plain names and numbers fill their lines, if the author put any two on one.
        plain = [bool(_SIMPLE.fullmatch(self.flat.of(item))) and not getattr(item, "header", None) for item in items]
        pairs = {at for at in range(1, len(items)) if plain[at - 1] and plain[at]}
        fills = any("\n" not in self.space_before(items[at].start) for at in pairs)
        for at, item in enumerate(items):
            if fills and at in pairs and self.fits(item, 2) and not self.has_notes(0, item.start):
                self.write(f" {self.flat.of(item)}")
            else:
                self.block(item, indent + STEP)
            self.write("," * (not is_parenthesis and not (closer == "|]" and item is items[-1])))
        if last:
            self.write_notes(last.start, indent + STEP)
            self.new_line(indent + STEP)
            self.write(lead)
            self.node(last, indent + STEP)
        self.write_notes(node.end - 1, indent + STEP)
        self.new_line(indent)
        self.write(closer)
