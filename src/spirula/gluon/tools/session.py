"""What the REPL does with each input. A line of definitions becomes a module, which later lines import."""

import os
import re
from collections.abc import Callable

from spirula import files
from spirula.errors import Error
from spirula.gluon.check import types
from spirula.gluon.check.printer import TypePrinter, show_name
from spirula.gluon.errors import CompileError, Source
from spirula.gluon.loader import standard_modules
from spirula.gluon.runtime.display import display
from spirula.gluon.runtime.machine import Machine
from spirula.gluon.stages import CHECKED, Job
from spirula.gluon.syntax import tree
from spirula.gluon.syntax.lexer import KEYWORDS
from spirula.gluon.syntax.parser import Parser

COLORS = ("auto", "always", "always-ansi", "never")
DEBUG_LEVELS = ("none", "low", "high")
_SPAN = 0, 0


class Session:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.prompt = "> "
        self.color = "auto"
        self.debug = "none"
        self.is_over = False
        # The module that each value and type is now taken from. A name that starts with `?` is a record of instances.
        self.homes: dict[str, str] = {}
        self.count = 0
        self.commands: dict[str, tuple[Callable[[str], str], str]] = {
            "quit": (self._quit, "leave"),
            "type": (self._type, "EXPRESSION: its type"),
            "info": (self._info, "NAME: the type and documentation of a value or type"),
            "kind": (self._kind, "TYPE: its kind"),
            "load": (self._load, "FILE: run it, and bind its value to the file's name"),
            "script": (self._script, "FILE: enter it, as if it were typed here"),
            "prompt": (self._prompt, "TEXT: set the prompt"),
            "color": (self._color, f"{'|'.join(COLORS)}: whether to highlight"),
            "debug": (self._debug, "none|low|high: also show types (low) and Core (high)"),
            "help": (self._help, "list these commands"),
        }

    def enter(self, text: str) -> str:
        """What to print in answer."""
        if not text.startswith(":"):
            return self.machine.run(lambda: self._evaluate(Source("<input>", text))) if text.strip() else ""
        word, _, rest = text[1:].partition(" ")
        for name, (action, _) in self.commands.items():
            if word in (name, name[0]):
                return self.machine.run(lambda: action(rest if name == "prompt" else rest.strip()))  # type: ignore[no-any-return]  # noqa: B023
        raise Error(f"unknown command `:{word}`; `:help` lists them")

    def is_complete(self, text: str) -> bool:
        """Whether Enter should submit the text. Once it has several lines, only an empty one does."""
        if text.startswith(":") or not text.rpartition("\n")[2].strip():
            return True
        if "\n" in text:
            return False
        try:
            parser = Parser(Source("<input>", text), open_ended=True)
            self.machine.run(parser.module)
        except CompileError as error:
            return "never closed" not in error.message
        return not any(re.search("never closed|end of the file", error.message) for error in parser.errors)

    def _parse(self, source: Source) -> tuple[list[tree.Statement], tree.Expression | None]:
        parser = Parser(source, open_ended=True)
        root = parser.module()
        if parser.errors:
            raise CompileError(parser.errors)
        if not isinstance(root, tree.Block):
            return [], root
        return root.statements, None if root.result.start == root.result.end else root.result

    def _job(self, source: Source, statements: list[tree.Statement], result: tree.Expression) -> Job:
        earlier: list[tree.Statement] = []
        for name, module in self.homes.items():
            pattern: tree.Pattern | None = None if tree.is_upper(name) else tree.Binder(*_SPAN, tree.Symbol(name))
            if name.startswith("?"):
                pattern = tree.RecordPattern(*_SPAN, [], tree.Binder(*_SPAN, tree.Symbol("?")))
            earlier.append(_import(module, [tree.FieldPattern(*_SPAN, name, pattern)], None))
        if any(isinstance(statement, tree.Do) for statement in statements):
            earlier.append(_import("std.io.base", [], tree.Binder(*_SPAN, tree.Symbol("?"))))
        return Job(self.machine.loader, source, tree.Block(*_SPAN, earlier + statements, result))

    def _evaluate(self, source: Source) -> str:
        self.count += 1
        source.name = f"<input {self.count}>"
        statements, result = self._parse(source)
        exports = _exports(statements, self.count) if result is None else None
        if exports:
            result = exports
            if any(isinstance(statement, tree.Do) for statement in statements):
                result = tree.Apply(*_SPAN, tree.Project(*_SPAN, _module("std.io.prim"), "wrap"), [], [exports])
        assert result
        job = self._job(source, statements, result)
        unit = job.finish(perform=True)
        value = self.machine.value(unit, keep=bool(exports))
        lines = [f"warning: {warning}" for warning in unit.warnings] + [repr(job.core)] * (self.debug == "high")
        if exports:
            self.machine.loader.define(unit)
            row = types.structure(unit.type)
            assert isinstance(row, types.Row)
            for field in exports.fields:
                self.homes.pop(field.name, None)
                self.homes[field.name] = unit.name
            shown = [(name, _brief(type)) for name, type in row.fields.items() if name[0] != "?" and name != "_"]
            lines += [f"{show_name(name)} : {type}" for name, type in shown]
        elif types.layout(unit.type) != () or not types.io_result(job.type):
            lines.append(display(value, unit.type) + f" : {unit.type}" * (self.debug != "none"))
        return "\n".join(lines)

    def _check(self, text: str) -> Job:
        source = Source("<input>", text)
        statements, result = self._parse(source)
        job = self._job(source, statements, result or tree.Tuple(*_SPAN, []))
        job.keeps_implicits = True
        job.advance(CHECKED)
        if job.errors:
            raise CompileError(job.errors)
        return job

    def _quit(self, _: str) -> str:
        self.is_over = True
        return ""

    def _type(self, text: str) -> str:
        return str(self._check(text).type)

    def _info(self, text: str) -> str:
        name = f"({text})" if text and tree.is_operator(text) and text[0] != "(" else text
        if name in self._check("()").found.scope.named:
            job = self._check(f"{{ {name} }}")
            declaration, metadata = (
                f"type {TypePrinter().declaration(job.found.scope.named[name])}",
                job.metadata.field(name),
            )
        else:
            job = self._check(name)
            declaration, metadata = f"{name} : {job.type}", job.metadata
        return "\n".join([*[f"/// {line}".rstrip() for line in (metadata.comment or "").splitlines()], declaration])

    def _kind(self, text: str) -> str:
        return str(self._check(f"type Asked' = {text}").found.scope.named["Asked'"].kind)

    def _load(self, path: str) -> str:
        name = os.path.splitext(os.path.basename(path))[0]
        unit = self.machine.loader.compile(Source(name, files.read_text(path), path), perform=True)
        self.machine.namespaces.pop(unit.key, None)
        self.machine.value(unit)
        self.machine.loader.define(unit)
        is_name = re.fullmatch(r"[a-z_]\w*", name, re.ASCII) and name not in KEYWORDS
        return self._evaluate(Source("<input>", f"let {name} = import! {name}")) if is_name else f"loaded {name}"

    def _script(self, path: str) -> str:
        return self._evaluate(Source(path, files.read_text(path)))

    def _prompt(self, text: str) -> str:
        self.prompt = text
        return ""

    def _color(self, text: str) -> str:
        self.color = _one_of(text or self.color, COLORS)
        return "" if text else self.color

    def _debug(self, text: str) -> str:
        self.debug = _one_of(text or self.debug, DEBUG_LEVELS)
        return "" if text else self.debug

    def _help(self, _: str) -> str:
        return "\n".join(f":{name} (:{name[0]}) {summary}" for name, (_, summary) in self.commands.items())

    def complete(self, text: str) -> tuple[str, list[str]]:
        """The word that the text ends in, and what it could become."""
        path = re.search(r"[\w.']*$", text)
        assert path
        owner, _, word = path[0].rpartition(".")
        if re.fullmatch(r":\w*", text):
            choices = list(self.commands)
        elif text[: path.start()].rstrip().endswith("import!"):
            word, choices = path[0], standard_modules()
        else:
            try:
                job = self.machine.run(lambda: self._check(owner or "()"))
            except Error:
                return word, []
            row, scope = types.structure(job.type), job.found.scope
            choices = list(row.fields) if isinstance(row, types.Row) and row.sort == "record" else []
            if not owner:
                choices = [
                    *[symbol.name for symbol in job.found.symbols],
                    *scope.named,
                    *scope.constructors,
                    *KEYWORDS,
                    "import!",
                ]
        return word, sorted({choice for choice in choices if choice.startswith(word) and not tree.is_operator(choice)})


def _one_of(word: str, choices: tuple[str, ...]) -> str:
    if word not in choices:
        raise Error(f"`{word}` is not one of {', '.join(choices)}")
    return word


def _brief(type: types.Type) -> str:
    """A module's whole type would fill the screen."""
    return TypePrinter(budget=30).show(type) if len(str(type)) < 200 or types.layout(type) is None else "{ ... }"


def _module(name: str) -> tree.Expression:
    return tree.Macro(*_SPAN, "import!", [tree.Name(*_SPAN, name)], generated=True)


def _import(module: str, fields: list[tree.FieldPattern], implicits: tree.Binder | None) -> tree.Let:
    binding = tree.Binding(*_SPAN, None, tree.RecordPattern(*_SPAN, fields, implicits), [], None, _module(module))
    return tree.Let(*_SPAN, [binding], False, from_session=True)


def _exports(statements: list[tree.Statement], line: int) -> tree.Record:
    """A record of all that the statements bring into scope."""
    names: list[str] = []
    for statement in statements:
        patterns = [statement.pattern] if isinstance(statement, tree.Do) and statement.pattern else []
        if isinstance(statement, tree.Let):
            patterns = [binding.pattern for binding in statement.bindings]
        for binding in statement.bindings if isinstance(statement, tree.TypeGroup) else ():
            attributes = binding.header.attributes if binding.header else []
            derived = [name for one in attributes if one.name == "derive" for name in one.arguments]
            names += [binding.name, *[f"{name.lower()}_{binding.name}" for name in derived]]
        for node in [node for pattern in patterns for node in pattern.walk()]:
            if isinstance(node, tree.Binder):
                node.symbol.name = f"?{line}.{len(names)}" if node.symbol.name == "?" else node.symbol.name
                names.append(node.symbol.name)
            elif isinstance(node, tree.FieldPattern) and node.pattern is None:
                names.append(node.name)
    values = {name: None if tree.is_upper(name) else tree.Name(*_SPAN, name) for name in names}
    return tree.Record(*_SPAN, [tree.Field(*_SPAN, None, name, value) for name, value in values.items()], None)
