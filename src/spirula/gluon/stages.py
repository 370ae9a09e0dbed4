"""The compiler's stages in order, over the state of one module."""

from collections.abc import Callable

from spirula.gluon.check import types
from spirula.gluon.check.infer import Checker
from spirula.gluon.check.scope import FAULTY, Elaboration
from spirula.gluon.core import nodes
from spirula.gluon.core.candidates import Candidates
from spirula.gluon.core.emit import Emitter
from spirula.gluon.core.lower import Lowering
from spirula.gluon.core.simplify import Simplifier
from spirula.gluon.errors import CompileError, Diagnostic, Source
from spirula.gluon.expand.extract import Extractor
from spirula.gluon.expand.infix import Reparser
from spirula.gluon.expand.macros import Expander
from spirula.gluon.expand.metadata import Metadata
from spirula.gluon.expand.rename import Renamer
from spirula.gluon.loader import Loader, compiling
from spirula.gluon.syntax import tree
from spirula.gluon.syntax.parser import Parser
from spirula.gluon.unit import Unit, on_deep_stack

EXPANDED, RENAMED, WITH_METADATA, REPARSED, CHECKED, COMPILED = range(1, 7)


class Job:
    """Errors pile up in `errors`, and every stage up to checking goes on with what it can salvage.

    `expression` is the tree to start from, if the source's text is not to be parsed.
    """

    def __init__(self, loader: Loader, source: Source, expression: tree.Expression | None = None) -> None:
        self.loader = loader
        self.source = source
        self.done = 0
        self.errors: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []
        self.expression = expression or tree.Invalid(0, 0)
        self.is_parsed = expression is not None
        self.documentation: list[str] = []
        self.imports: dict[str, Unit] = {}
        self.lacks_import = False
        self.written_imports: set[str] = set()
        self.metadata_map: dict[tree.Symbol, Metadata] = {}
        self.metadata = Metadata(source.name)
        # The type that the module must have, as text.
        self.expected: str | None = None
        self.type: types.Type = FAULTY
        self.found = Elaboration()
        # Whether a result that is only a name keeps its implicit arguments, rather than having them found.
        self.keeps_implicits = False
        self.perform = False
        self.core = nodes.Block([], nodes.UNIT)
        self.unit = Unit(loader.by_key)

    def advance(self, goal: int) -> None:
        stages: list[Callable[[], None]] = [
            self._expand,
            self._rename,
            self._extract,
            self._reparse,
            self._check,
            self._compile,
        ]
        with compiling:
            while self.done < goal and not (self.errors and self.done == CHECKED):
                stages[self.done]()
                self.done += 1

    def finish(self, perform: bool) -> Unit:
        self.perform = perform
        self.advance(COMPILED)
        if self.errors:
            raise CompileError(self.errors)
        return self.unit

    def _import(self, name: str, generated: bool) -> None:
        if not (generated or self.source.builtin):
            self.loader.check_allowed(name)
            self.written_imports.add(name)
        self.imports[name] = self.loader.load(name)

    def _expand(self) -> None:
        if not self.is_parsed:
            try:
                parser = Parser(self.source)
            except CompileError as error:
                self.errors += error.diagnostics
                return
            self.expression = parser.module()
            self.documentation = parser.lexer.documentation
            self.errors += parser.errors
        if self.expected is not None:
            self.expression = _annotated(self.expression, self.expected)
        expander = Expander(self.source, self._import)
        self.expression = expander.run(self.expression, self.loader.prelude or self.source.builtin)
        self.errors += expander.errors
        self.lacks_import = expander.lacks_import

    def _rename(self) -> None:
        Renamer({}).visit(self.expression)

    def _extract(self) -> None:
        extractor = Extractor(self.source.name, lambda name: self.imports[name].metadata)
        self.metadata = (extractor.of(self.expression) or self.metadata).copy()
        self.metadata.comment = "\n".join(self.documentation) or self.metadata.comment
        self.metadata_map = extractor.symbols

    def _reparse(self) -> None:
        reparser = Reparser(self.source, self.metadata_map)
        reparser.run(self.expression)
        self._report(reparser.errors)

    def _check(self) -> None:
        checker = Checker(self.source, self.metadata_map, lambda name: self.imports[name].type)
        checker.is_faulty = bool(self.errors)
        if self.keeps_implicits and isinstance(self.expression, tree.Block):
            checker.as_declared = tree.unwrap(self.expression.result)
        self.type = checker.module(self.expression)
        self.found = checker.found
        self._report(checker.errors)

    def _report(self, errors: list[Diagnostic]) -> None:
        """With a module missing, most errors would only say that its types and operators are."""
        if not self.lacks_import:
            self.errors += sorted(errors, key=lambda error: (error.line, error.column))

    def _compile(self) -> None:
        unit = self.unit
        unit.name, unit.digest = self.source.name, self.loader.digest(self.source)
        unit.imports = [(name, one.key, name not in self.written_imports) for name, one in self.imports.items()]
        unit.key = self.loader.key(self.source, self.perform, unit.imports, self.expected or "")
        for named in self.found.declared:
            named.home = unit.key
        lowering = Lowering(self.source, self.found, lambda name: self.imports[name].globals[self.imports[name].result])
        core, type = lowering.lower(self.expression), self.type
        if self.perform and (result := types.io_result(type)):
            core = nodes.Call(core, [nodes.UNIT], ())
            type = types.forall(type.variables, result) if isinstance(type, types.Forall) else result
        self.core = Simplifier(unit.key).module(core)
        for imported in self.imports.values():
            unit.constructors |= imported.constructors
        unit.constructors |= _constructors(self.found.declared)
        emitter = Emitter(unit.key, Candidates(self.core, unit.recursive))
        module = emitter.module(self.core)
        unit.code = on_deep_stack(lambda: compile(module, "<gluon>", "exec", dont_inherit=True))
        unit.links, unit.sites = emitter.links, list(emitter.sites)
        assert isinstance(self.core.result, nodes.Var)
        unit.result = self.core.result.index
        if function := nodes.known_function(self.core.result):
            unit.arity = len(function.parameters)
        self.warnings = lowering.warnings
        unit.warnings = [str(warning) for warning in self.warnings]
        unit.outcome = _outcome(self.type)
        unit.parts = {
            "types": (type, self.found.declared),
            "metadata": self.metadata,
            "globals": emitter.numbered,
        }


def _constructors(declared: list[types.Named]) -> dict[str, str]:
    """A cycle of types has one that mentions itself or a later one. That one counts as recursive."""
    found: dict[str, str] = {}
    for named in declared:
        if isinstance(named.body, types.Row) and named.body.sort == "variant":
            mentioned = [part for part in types.nodes(named.body) if isinstance(part, types.Named)]
            is_recursive = any(part.home == named.home and part.index >= named.index for part in mentioned)
            found |= dict.fromkeys(named.body.fields, f"{named.module}.{named.name}" if is_recursive else "")
    return found


def _outcome(type: types.Type) -> str:
    if types.io_result(type) or types.layout(type) == ():
        return "silent"
    if type is types.INT or type is types.BOOL:
        return "plain"
    pending, seen = [type], set()
    for current in pending:
        for part in types.nodes(current):
            if isinstance(part, types.Named) and part not in types.SELF_EVIDENT and part not in seen:
                if part.body is None:
                    return "other"
                seen.add(part)
                pending.append(part.body)
    return "evident"


def _annotated(expression: tree.Expression, type: str) -> tree.Expression:
    """`let value : T = e in value`, inside the expression's own bindings so that `T` can use its types."""
    parser = Parser(Source("<type>", type))
    annotation = parser.type()
    if parser.token.kind != "end":
        parser.unexpected("the end of the type")
    statements = []
    if isinstance(expression, tree.Block) and not any(isinstance(one, tree.Do) for one in expression.statements):
        statements, expression = expression.statements, expression.result
    span = expression.start, expression.end
    for node in annotation.walk():
        node.start, node.end = span
    binding = tree.Binding(*span, None, tree.Binder(*span, tree.Symbol("value")), [], annotation, expression)
    return tree.Block(*span, [*statements, tree.Let(*span, [binding], False)], tree.Name(*span, "value"))
