"""The implicit prelude, `derive`, and the checks on each macro's arguments."""

from collections.abc import Callable

from spirula.errors import Error
from spirula.gluon.errors import CompileError, Diagnostic, Source
from spirula.gluon.expand import derive
from spirula.gluon.syntax import tree
from spirula.gluon.syntax.parser import Parser

NO_PRELUDE = "//@NO-IMPLICIT-PRELUDE"
# When a type is unknown, the newest instance is taken, so the order of the `?` lines shows in programs.
PRELUDE = """
let { IO, Num, Eq, Ord, Show, Functor, Applicative, Monad, Option, Bool } = import! std.prelude
let { (+), (-), (*), (/), negate, (==), (/=), (<), (<=), (>=), (>), (++), show, not } = import! std.prelude
let { flat_map, (<|) } = import! std.prelude
let { ? } = import! std.bool
let { ? } = import! std.option
let { ? } = import! std.float
let { ? } = import! std.int
let { ? } = import! std.string
let { ? } = import! std.array
let { error } = import! std.prim
"""
_ARGUMENT_COUNTS = {"import!": (1,), "lift_io!": (2,), "convert_effect!": (1, 2), "convert_variant!": (1,)}


class Expander:
    """`load` compiles an imported module, or raises the reason why it cannot.

    Its second argument says whether the compiler wrote the import, rather than the user.
    """

    def __init__(self, source: Source, load: Callable[[str, bool], object]) -> None:
        self.source = source
        self.load = load
        self.errors: list[Diagnostic] = []
        self.lacks_import = False

    def run(self, expression: tree.Expression, prelude: bool) -> tree.Expression:
        if prelude and not self.source.text.startswith(NO_PRELUDE):
            statements = generate(PRELUDE, tree.Node(0, 0))
            if not isinstance(expression, tree.Block):
                expression = tree.Block(expression.start, expression.end, [], expression)
            expression.statements[:0] = statements
        for node in expression.walk():
            if isinstance(node, tree.Block):
                node.statements = [one for statement in node.statements for one in self._derived(statement)]
            elif isinstance(node, tree.Macro):
                self._macro(node)
        return expression

    def _report(self, place: tree.Node, message: str) -> None:
        self.errors.append(Diagnostic(self.source, place.start, place.end, message))

    def _derived(self, statement: tree.Statement) -> list[tree.Statement]:
        if not isinstance(statement, tree.TypeGroup):
            return [statement]
        # The instances of one class for a group of types may need each other.
        groups: dict[str, tree.Let] = {}
        for binding in statement.bindings:
            for attribute in binding.header.attributes if binding.header else ():
                for name in attribute.arguments if attribute.name == "derive" else ():
                    try:
                        (let,) = generate(derive.instance(name, binding), attribute)
                    except derive.Underivable as reason:
                        self._report(attribute, str(reason))
                        continue
                    assert isinstance(let, tree.Let)
                    if groups.setdefault(name, let) is not let:
                        groups[name].bindings += let.bindings
        imports = [line for name in groups for line in generate(derive.imports(name), statement)]
        return [statement, *imports, *groups.values()]

    def _macro(self, macro: tree.Macro) -> None:
        if macro.name == "primitive!" and self.source.builtin:
            return
        if macro.name not in _ARGUMENT_COUNTS:
            self._report(macro, f"unknown macro `{macro.name}`")
        elif len(macro.arguments) not in _ARGUMENT_COUNTS[macro.name]:
            self._report(macro, f"`{macro.name}` takes {_ARGUMENT_COUNTS[macro.name][-1]} arguments")
            macro.arguments = []
        elif macro.name == "import!":
            self._import(macro)
            self.lacks_import |= not macro.module

    def _import(self, macro: tree.Macro) -> None:
        name = _module_name(macro.arguments[0])
        if not name:
            self._report(macro, 'write `import! a.b` or `import! "a/b.glu"`')
            return
        try:
            self.load(name, macro.generated)
            macro.module = name
        except CompileError as error:
            self.errors += [one for one in error.diagnostics if one not in self.errors]
        except Error as error:
            if type(error) is not Error:
                raise
            self._report(macro, str(error))


def _module_name(argument: tree.Expression) -> str | None:
    if isinstance(argument, tree.Literal) and isinstance(argument.value, bytes):
        return argument.value.decode().removesuffix(".glu").replace("\\", "/").replace("/", ".")
    if isinstance(argument, tree.Project):
        parent = _module_name(argument.record)
        return parent and f"{parent}.{argument.name}"
    return argument.name if isinstance(argument, tree.Name) else None


def generate(text: str, place: tree.Node) -> list[tree.Statement]:
    """Parse statements that the compiler wrote. Errors in them point at `place`."""
    parser = Parser(Source("generated", text), open_ended=True)
    block = parser.module()
    assert isinstance(block, tree.Block) and not parser.errors, parser.errors[0]
    for node in block.walk():
        node.start, node.end = place.start, place.end
        if isinstance(node, tree.Macro):
            node.generated = True
    return block.statements
