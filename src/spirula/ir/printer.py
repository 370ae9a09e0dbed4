"""The IR as text, for people. Nothing reads it back.

`print_module` gives a string. `module_lines` gives the same as tokens that know which node they stand for, from
which a page can link uses to definitions. Neither touches a scratch field, so they are safe inside a pass.
"""

from __future__ import annotations

import json
import re
from collections import deque
from typing import Literal, NamedTuple

from spirula.hints import Iterable, Iterator
from spirula.ir import debug, grammar
from spirula.ir import generated_opcodes as op
from spirula.ir.describe import enumerant_text, scalar_text, simple_type_text, source_line
from spirula.ir.grammar import Operand, enumerant_name, name_of
from spirula.ir.module import Module, instruction_set_name
from spirula.ir.nodes import WHOLE, Construct, Decoration, Exit, Function, Label, Node, Region, Type
from spirula.ir.strings import text_of

# Past these, a type gets a name of its own and a string is cut short.
_DEEPEST_INLINE_TYPE = 4
_LONGEST_STRING = 72
_DECORATION = Operand("Decoration")
_CONTROLS = {
    op.If: grammar.parse_operands("SelectionControl"),
    op.Switch: grammar.parse_operands("SelectionControl"),
    op.Loop: grammar.parse_operands("LoopControl"),
    op.Function: grammar.parse_operands("FunctionControl"),
}


class Token(NamedTuple):
    """A definition and its uses have the same `target`."""

    text: str
    kind: Literal["plain", "keyword", "type", "literal", "comment", "definition", "use"] = "plain"
    target: Node | Label | None = None


Tokens = list[Token]


class Line(NamedTuple):
    depth: int
    tokens: Tokens

    def __str__(self) -> str:
        return "  " * self.depth + "".join(token.text for token in self.tokens)


# A region yields the regions in it and does not call them, so that nesting does not use Python's stack.
Lines = Iterator["Line | Lines"]


def print_module(module: Module) -> str:
    return "".join(f"{line}\n" for line in module_lines(module))


def module_lines(module: Module) -> list[Line]:
    return _Printer(module).lines()


def _keyword(text: str) -> Token:
    return Token(text, "keyword")


def _string(text: str) -> Token:
    cut = text if len(text) <= _LONGEST_STRING else f"{text[:_LONGEST_STRING]}..."
    return Token(json.dumps(cut, ensure_ascii=not cut.isprintable()), "literal")


def _listed(items: Iterable[Tokens], before: str = "", after: str = "", separator: str = ", ") -> Tokens:
    """Nothing at all, not even the brackets, if there are no items."""
    tokens: Tokens = []
    for item in items:
        tokens += [Token(separator if tokens else before), *item]
    return [*tokens, Token(after)] if tokens else []


class _Names:
    """Names that are unique in one scope: the source's own where there is one, else a number."""

    def __init__(self) -> None:
        self.given: dict[Node | Label, str] = {}
        self.counts: dict[str, int] = {}

    def of(self, target: Node | Label, sigil: str, wanted: str | None = None) -> str:
        if target not in self.given:
            # glslang appends the parameter types to a function's name.
            stem = sigil + re.sub(r"^(?=\d)|\W", "_", (wanted or "").partition("(")[0])
            count = self.counts[stem] = self.counts.get(stem, 0) + 1
            self.given[target] = f"{stem}{count}" if stem == sigil else f"{stem}.{count}" if count > 1 else stem
        return self.given[target]


class _Printer:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.globals = _Names()
        self.locals = _Names()
        # The declarations that the text has named since this was last emptied.
        self.mentioned: list[Node] = []
        self.line = ""

    def lines(self) -> list[Line]:
        module = self.module
        # The IR has no use for function types: a function has parameters.
        for node in module.globals:
            if node.op != op.TypeFunction:
                self.use(node)
        head = [Line(0, tokens) for tokens in self.head()]
        body: list[Line] = []
        for function in module.functions:
            self.locals, self.line = _Names(), ""
            stack = [self.function(function)]
            while stack:
                item = next(stack[-1], None)
                if item is None:
                    stack.pop()
                elif isinstance(item, Line):
                    body.append(item)
                else:
                    stack.append(item)
        body += [Line(0, self.statement(node)) for node in module.trailer]
        declarations = self.declarations()
        return [*head, *([Line(0, [])] if declarations else []), *declarations, *body]

    def head(self) -> Iterator[Tokens]:
        module = self.module
        addressing = enumerant_name("AddressingModel", module.addressing_model)
        memory = enumerant_name("MemoryModel", module.memory_model)
        yield [_keyword("spirv"), Token(f" 1.{module.version >> 8 & 0xFF}, {addressing}, {memory}")]
        for capability in module.capabilities:
            yield [_keyword("capability"), Token(f" {enumerant_name('Capability', capability)}")]
        for extension in module.extensions:
            yield [_keyword("extension"), Token(" "), _string(extension)]
        for entry in module.entry_points:
            model = Token(f" {enumerant_name('ExecutionModel', entry.model)} ")
            interface = _listed(map(self.use, entry.interface), "(", ")")
            yield [_keyword("entry"), model, _string(entry.name), Token(" "), *self.use(entry.function), *interface]
        for mode in module.modes:
            yield [_keyword("mode"), *_listed(self.operands(mode), " ", "", " ")]

    def declarations(self) -> list[Line]:
        """Each after those that it uses, unless they form a cycle."""
        lines: list[Line] = []
        seen: set[Node] = {*self.module.functions, *self.module.trailer}
        stack: list[Node | Line] = [*reversed(self.mentioned)]
        while stack:
            item = stack.pop()
            if isinstance(item, Line):
                lines.append(item)
            elif item not in seen:
                seen.add(item)
                self.mentioned = []
                stack.append(Line(0, self.statement(item)))
                stack += reversed(self.mentioned)
        return lines

    def name(self, node: Node, kind: Literal["definition", "use"]) -> Token:
        if node.region is not None:
            return Token(self.locals.of(node, "%", node.name), kind, node)
        self.mentioned.append(node)
        return Token(self.globals.of(node, "$" if isinstance(node, Type) else "@", node.name), kind, node)

    def label(self, label: Label, kind: Literal["definition", "use"]) -> Token:
        return Token(self.locals.of(label, "^"), kind, label)

    def type(self, type: Type, depth: int = _DEEPEST_INLINE_TYPE) -> Tokens:
        if simple := simple_type_text(type):
            return [Token(simple, "type")]
        is_inline = type.op in (op.TypePointer, op.TypeArray, op.TypeRuntimeArray)
        if is_inline and depth and not type.decorations and not type.is_forward:
            return self.type_body(type, depth - 1)
        return [self.name(type, "use")]

    def type_body(self, type: Type, depth: int = _DEEPEST_INLINE_TYPE) -> Tokens:
        if type.op == op.TypePointer:
            storage = enumerant_name("StorageClass", type.storage)
            return [Token("ptr", "type"), Token(f"<{storage}, "), *self.type(type.element, depth), Token(">")]
        if type.op in (op.TypeArray, op.TypeRuntimeArray):
            length = [Token(str(type.count), "literal")] if type.count else []
            lengths = [length or self.use(size) for size in type.args[1:]]
            return _listed([self.type(type.element, depth), *lengths], "[", "]", "; ")
        if type.op != op.TypeStruct:
            return [_keyword(name_of(type.op).removeprefix("Type")), *_listed(self.operands(type), " ")]
        members: list[Tokens] = []
        for index, member in enumerate(type.args):
            name = re.sub(r"\W", "_", type.member_names.get(index, ""))
            members.append([Token(name and f"{name}: "), *self.use(member), *self.decorations(type, index)])
        return [_keyword("struct"), Token(" {"), *_listed(members), Token("}")]

    def use(self, node: Node) -> Tokens:
        if isinstance(node, Type):
            return self.type(node)
        if node.region is None and not node.decorations:
            if node.op == op.Constant:
                return [Token(scalar_text(node.type, node.bits), "literal")]
            if node.op in (op.String, op.ExtInstImport):
                return [_string(text_of(node.literals))]
            if node.op in (op.Undef, op.ConstantNull):
                word = "undefined" if node.op == op.Undef else "null"
                return [_keyword(word), Token(" "), *self.type(node.type)]
            if node.op == op.ConstantComposite and node.type.op == op.TypeVector:
                parts = node.args[:1] if node.bits >= 0 else node.args
                return [*self.type(node.type), *_listed(map(self.use, parts), "(", ")")]
        return [self.name(node, "use")]

    def definition(self, node: Node) -> Tokens:
        return [self.name(node, "definition"), Token(": "), *self.type(node.type)]

    def parameter(self, node: Node) -> Tokens:
        return [*self.definition(node), *self.decorations(node)]

    def statement(self, node: Node) -> Tokens:
        if isinstance(node, Type):
            tokens = [_keyword("type"), Token(" "), self.name(node, "definition"), Token(" = ")]
            return [*tokens, *self.type_body(node), *self.decorations(node)]
        has_result = node.type.op != op.TypeVoid
        tokens = [*self.definition(node), Token(" = ")] if has_result else []
        if not has_result and node.region is None:
            tokens = [self.name(node, "definition"), Token(" = ")]
        name, operands = name_of(node.op), None
        if node.op == op.Constant:
            operands = [[Token(scalar_text(node.type, node.bits), "literal")]]
        elif node.op == op.SpecConstant:
            bits = sum(word << 32 * index for index, word in enumerate(node.literals))
            operands = [[Token(scalar_text(node.type, bits & node.type.mask), "literal")]]
        elif node.op == op.Variable:
            operands = [self.use(arg) for arg in node.args]
        elif node.op == op.SpecConstantOp:
            name = f"{name} {name_of(node.literals[0])}"
            operands = self.split([], node.args, node.literals[1:])
        elif debug.is_extended(node) or debug.is_marker(node.op):
            signature = grammar.extended_signature(instruction_set_name(node), node.literals[0])
            if signature is not None and not signature.name.isdigit():
                name, operands = signature.name, self.split(signature.operands, node.args[1:], node.literals[1:])
        operands = self.operands(node) if operands is None else operands
        return [*tokens, _keyword(name), *_listed(operands, " "), *self.decorations(node)]

    def operands(self, node: Node) -> list[Tokens]:
        signature = grammar.signature_of(node.op)
        return self.split(signature.operands if signature else [], node.args, node.literals)

    def split(self, operands: list[Operand], args: Iterable[Node], literals: Iterable[int]) -> list[Tokens]:
        """The operands in the grammar's order, then any that the grammar has no place for."""
        nodes, words, expected = deque(args), deque(literals), deque(operands)
        found: list[Tokens] = []
        while expected:
            operand = expected.popleft()
            if not (nodes if operand.form in (grammar.ID, grammar.PAIR) else words):
                continue
            if operand.repeat == grammar.MANY:
                expected.appendleft(operand)
            if operand.form == grammar.ID:
                found.append(self.use(nodes.popleft()))
            elif operand.form == grammar.PAIR:
                expected.extendleft(reversed(operand.parts))
            elif operand.form == grammar.STRING:
                text = [words.popleft()]
                while words and text[-1] >> 24:
                    text.append(words.popleft())
                found.append([_string(text_of(tuple(text)))])
            elif operand.form in (grammar.VALUE, grammar.MASK):
                expected.extendleft(reversed(operand.parameters(words[0]) or []))
                found.append([Token(enumerant_text(operand.kind, words.popleft()))])
            else:
                found.append([Token(str(words.popleft()), "literal")])
        return [*found, *map(self.use, nodes), *([Token(str(word), "literal")] for word in words)]

    def decorations(self, node: Node, member: int = WHOLE) -> Tokens:
        parts = [self.decoration(one) for one in node.decorations if one.member == member]
        if member == WHOLE:
            parts += [[Token(str(attribute), "comment")] for attribute in self.module.attributes.get(node, ())]
        return _listed(parts, " [", "]")

    def decoration(self, decoration: Decoration) -> Tokens:
        parts = self.split([_DECORATION], decoration.args, (decoration.kind, *decoration.literals))
        return _listed(parts, separator=" ")

    def control(self, node: Node) -> Tokens:
        if node.op not in _CONTROLS or not any(node.literals):
            return []
        return _listed(self.split(_CONTROLS[node.op], [], node.literals), " [", "]", " ")

    def function(self, function: Function) -> Lines:
        tokens = [_keyword("function"), Token(" "), self.name(function, "definition"), Token("(")]
        tokens += [*_listed(map(self.parameter, function.body.parameters)), Token(") -> ")]
        tokens += [*self.type(function.type), *self.control(function), *self.decorations(function)]
        yield Line(0, [])
        yield Line(0, tokens if function.is_import else [*tokens, Token(" {")])
        if not function.is_import:
            yield from (Line(1, self.statement(variable)) for variable in function.variables)
            yield self.region(function.body, 1)
            yield Line(0, [Token("}")])

    def region(self, region: Region, depth: int) -> Lines:
        for node in (*region.nodes, region.exit):
            line = source_line(node.location)
            if line and line != self.line:
                self.line = line
                yield Line(depth, [Token(f"// {line if line.isprintable() else ascii(line)}", "comment")])
            if isinstance(node, Construct):
                yield self.construct(node, depth)
            elif not isinstance(node, Exit):
                yield Line(depth, self.statement(node))
            elif tokens := self.exit(node, region):
                yield Line(depth, tokens)

    def exit(self, exit: Exit, region: Region) -> Tokens:
        """Going on after one's own If, Switch or Scope is `yield`, and is left out if it has no values."""
        target = exit.target
        values = _listed(self.split([], exit.args, exit.literals), " ")
        if target is None or target.owner is None:
            return [_keyword(name_of(exit.op) if exit.op != op.Return else "return"), *values]
        construct = target.owner
        if target is construct.end:
            if construct is region.owner and construct.op != op.Loop:
                return [_keyword("yield"), *values] if values else []
            word = "break"
        elif construct.op == op.Loop:
            word = "repeat" if target is construct.regions[0] else "continue"
        else:
            word = "fallthrough"
        values = _listed(map(self.use, exit.args), "(", ")")
        return [_keyword(word), Token(" "), self.label(construct.end, "use"), *values]

    def construct(self, construct: Construct, depth: int) -> Lines:
        tokens = _listed(map(self.parameter, construct.end.parameters), "", " = ")
        tokens += [_keyword(name_of(construct.op).lower()), Token(" "), self.label(construct.end, "definition")]
        if construct.op in (op.If, op.Switch):
            tokens += [Token(" "), *self.use(construct.args[0])]
        first = construct.regions[0]
        tokens += self.parameters(construct, first) if construct.op == op.Loop else []
        yield Line(depth, [*tokens, *self.control(construct), Token(" {")])
        for region in construct.regions:
            if construct.op == op.Switch:
                cases = [[Token(scalar_text(construct.args[0].type, case), "literal")] for case in region.cases]
                cases += [[_keyword("default")]] if region.is_default else []
                heading = [_keyword("case"), *_listed(cases, " "), *self.parameters(construct, region)]
                yield Line(depth, [*heading, Token(":")])
            elif construct.op == op.Loop and region is not first:
                heading = [_keyword("continuing"), *self.parameters(construct, region)]
                yield Line(depth, [Token("} "), *heading, Token(" {")])
            elif region is not first and (region.nodes or region.exit.args or region.exit.target is not construct.end):
                yield Line(depth, [Token("} "), _keyword("else"), Token(" {")])
            yield self.region(region, depth + 1)
        yield Line(depth, [Token("}")])

    def parameters(self, construct: Construct, region: Region) -> Tokens:
        """With their first values, where the construct gives those."""
        items = [self.parameter(parameter) for parameter in region.parameters]
        start = construct.first_value_index(region) if items else -1
        if start >= 0:
            for item, value in zip(items, construct.args[start:], strict=False):
                item += [Token(" = "), *self.use(value)]
        return _listed(items, " (", ")")
