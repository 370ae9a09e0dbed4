"""Simplified Core to a Python syntax tree.

No name or string of the program becomes a Python name: variables are numbered, and all else is a constant.

- A function has one Python parameter for each of its own. As a value, it is wrapped to take one at a time.
- A closure copies what it captures into default arguments. That is cheaper than cells, and right in a loop.
- A tail call to the function itself is a loop. Any other that might not end is counted: see `runtime.calls`.
- A line number is an index into the module's table of sites.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any, TypeVar

from spirula.gluon.core import nodes, templates
from spirula.gluon.core.candidates import Candidates, captures, lightness
from spirula.gluon.core.nodes import Block, Call, Const, Expr, Field, Lambda, Make, Primitive, Site, Switch, Var

_Node = TypeVar("_Node", bound=ast.AST)
_LOAD, _STORE = ast.Load(), ast.Store()
_MAX_FUSED = 30


class _Function:
    """`loops` is whether its own tail calls jump. `has_cells` forbids that: each round would share them."""

    def __init__(self, variable: Var | None, parameters: list[Var], loops: bool) -> None:
        self.variable = variable
        self.parameters = parameters
        self.loops = loops
        self.has_cells = False


class Emitter:
    def __init__(self, home: str, candidates: Candidates) -> None:
        self.home = home
        self.candidates = candidates
        # The globals, and then the local functions that count their calls.
        self.numbered: list[Var] = []
        self.names: dict[Var, str] = {}
        # What the code takes from outside: a module's key and a global's index, or a primitive's name and -1.
        self.links: dict[tuple[str, int], str] = {}
        self.sites: dict[Site, int] = {(): 1}
        self.line = 1
        self.statements: list[ast.stmt] = []
        # Values that are used once, in order of evaluation, waiting to be written into the expression that does.
        self.waiting: dict[Var, ast.expr] = {}
        self.fused = 0
        # Fields that are used once. Reading one has no effect, so it is done at that use, in any order.
        self.unread: dict[Var, Field] = {}
        self.function = _Function(None, [], False)
        self.unbuilt: dict[Var, _Function] = {}
        self.finished: set[Var] = set()
        self.cannot_loop: set[Var] = set()

    def module(self, block: Block) -> ast.Module:
        """Sets the module's globals. With a `global` statement, Python would take quadratic time to compile it."""
        self.numbered = [variable for variable, _ in block.bindings]
        self._bind_all(block)
        return ast.Module(self.statements, [])

    def _node(self, kind: Callable[..., _Node], *fields: Any) -> _Node:
        return kind(*fields, lineno=self.line, col_offset=0)

    def _load(self, name: str) -> ast.expr:
        return self._node(ast.Name, name, _LOAD)

    def _constant(self, value: object) -> ast.expr:
        return self._node(ast.Constant, value)

    def _call(self, function: ast.expr | str, *arguments: ast.expr) -> ast.expr:
        return self._node(ast.Call, self._load(function) if isinstance(function, str) else function, [*arguments], [])

    def _index(self, value: ast.expr, index: ast.expr | int) -> ast.expr:
        return self._node(ast.Subscript, value, self._constant(index) if isinstance(index, int) else index, _LOAD)

    def _assign(self, name: str, value: ast.expr) -> ast.stmt:
        return self._node(ast.Assign, [self._node(ast.Name, name, _STORE)], value)

    def _definition(self, name: str, parameters: list[str], captured: list[str], body: list[ast.stmt]) -> ast.stmt:
        names = [self._node(ast.arg, parameter) for parameter in parameters + captured]
        signature = ast.arguments([], names, None, [], [], None, [self._load(one) for one in captured])
        return self._node(ast.FunctionDef, name, signature, body, [])

    def _link(self, module: str, index: int) -> str:
        return self.links.setdefault((module, index), f"x{len(self.links)}")

    def _name(self, variable: Var) -> str:
        if variable.home is None:
            if variable in self.unbuilt:
                self.unbuilt[variable].has_cells = True
            return self.names.setdefault(variable, f"v{len(self.names)}")
        return f"g{variable.index}" if variable.home == self.home else self._link(variable.home, variable.index)

    def _flush(self) -> None:
        self.statements += [self._assign(self._name(variable), value) for variable, value in self.waiting.items()]
        self.waiting.clear()
        self.fused = 0

    def _operands(self, atoms: list[Expr], fuse: bool = True) -> list[ast.expr]:
        """The atoms' values. Waiting ones are written in place if that keeps the order of evaluation."""
        wanted = [atom for atom in atoms if atom in self.waiting]
        if wanted and not (fuse and wanted == list(self.waiting)[-len(wanted) :]):
            self._flush()
        return [self._atom(atom) for atom in atoms]

    def _atom(self, atom: Expr) -> ast.expr:
        if isinstance(atom, Const):
            return self._constant(atom.value)
        assert isinstance(atom, Var)
        if atom in self.waiting:
            return self.waiting.pop(atom)
        if atom in self.unread:
            return self._expression(self.unread.pop(atom))
        function = nodes.known_function(atom)
        if function and len(function.parameters) > 1:
            return self._call(self._link("curry", len(function.parameters)), self._load(self._name(atom)))
        return self._load(self._name(atom))

    def _bind_all(self, block: Block) -> None:
        self.unbuilt |= {variable: self.function for variable, _ in block.bindings if variable.recursive}
        for variable, value in block.bindings:
            if isinstance(value, Lambda):
                self._flush()
                self.statements += [
                    self._assign(self._name(one), self._atom(one)) for one in value.free if one in self.unread
                ]
                self._define(variable, value)
                continue
            if isinstance(value, Field) and _is_used_once(variable) and value.record not in self.waiting:
                if isinstance(value.key, int):
                    self.unread[variable] = value
                    continue
            result = self._expression(value)
            self.unbuilt.pop(variable, None)
            self.waiting[variable] = result
            self.fused += 1
            if not _is_used_once(variable) or self.fused > _MAX_FUSED:
                self._flush()

    def _define(self, variable: Var, function: Lambda) -> None:
        outer = self.function, self.statements
        loops = variable.recursive and variable not in self.cannot_loop and nodes.loops(variable, function)
        current = self.function = _Function(variable, function.parameters, loops)
        self.statements = []
        parameters = [self._name(parameter) for parameter in function.parameters]
        needed = function.free
        if variable in self.candidates.roles:
            needed = list(dict.fromkeys(needed + captures(variable)))
            self._count_calls(variable, parameters + [self._name(free) for free in captures(variable)])
        captured = [self._name(free) for free in needed if not free.home and free not in self.unbuilt]
        self._return(function.body)
        body: list[ast.stmt] = (
            [self._node(ast.While, self._constant(True), self.statements, [])] if loops else self.statements
        )
        self.function, self.statements = outer
        if loops and current.has_cells:
            self.cannot_loop.add(variable)
            return self._define(variable, function)
        self.unbuilt.pop(variable, None)
        self.finished.add(variable)
        if mark := lightness(function):
            body.insert(0, self._node(ast.Expr, self._constant(mark)))
        self.statements.append(self._definition(self._name(variable), parameters, captured, body))

    def _count_calls(self, variable: Var, parameters: list[str]) -> None:
        """The parameters are all of a loop's state, so machine code can take over in any round."""
        index = variable.index if variable.home else len(self.numbered)
        self.numbered += [] if variable.home else [variable]
        counter = self._link("counter", index)
        arguments = self._node(ast.Tuple, [self._load(parameter) for parameter in parameters], _LOAD)
        hook = self._link(self.candidates.roles[variable], index)
        names = {"a": self._load(counter), "b": self._load(hook), "c": arguments}
        names |= zip("de", map(self._constant, self.candidates.weigh(variable)), strict=True)
        test = templates.fill(templates.parse("next(a, True) and (t := b(c, d, e)) is not None")[0], names, self.line)
        self.statements.append(self._node(ast.If, test, [self._node(ast.Return, self._load("t"))], []))

    def _nested(self, write: Callable[[Expr], Any], body: Expr) -> tuple[list[ast.stmt], Any]:
        outer, self.statements = self.statements, []
        result = write(body)
        inner, self.statements = self.statements, outer
        return inner, result

    def _tests(self, switch: Switch) -> list[ast.expr]:
        (subject,) = self._operands([switch.subject])
        self._flush()
        if nodes.is_branch(switch):
            return [subject]
        if switch.by_tag:
            subject = self._index(subject, 0)
        first = rest = subject
        if len(switch.cases) > 1 and not isinstance(subject, ast.Name):
            # Nothing runs between the tests of one switch, so the temporary is safe.
            first, rest = self._node(ast.NamedExpr, self._node(ast.Name, "t", _STORE), subject), self._load("t")
        return [
            self._node(ast.Compare, rest if at else first, [ast.Eq()], [self._constant(key)])
            for at, key in enumerate(switch.cases)
        ]

    def _return(self, expr: Expr) -> None:
        while isinstance(expr, (Block, Switch)):
            if isinstance(expr, Block):
                self._bind_all(expr)
                expr = expr.result
                continue
            for test, body in zip(self._tests(expr), expr.cases.values(), strict=True):
                then = self._nested(self._return, body)[0]
                self.statements.append(self._node(ast.If, test, then, []))
            expr = expr.default
        if isinstance(expr, Call) and expr.function is self.function.variable and self.function.loops:
            return self._repeat(expr)
        value = (
            self._invoke(expr, self._may_not_end(expr.function)) if isinstance(expr, Call) else self._expression(expr)
        )
        self._flush()
        self.statements.append(self._node(ast.Return, value))

    def _may_not_end(self, callee: Expr) -> bool:
        """A cycle of tail calls has one to an unknown function, or to one that is not yet finished."""
        if not isinstance(callee, Var) or not nodes.known_function(callee):
            return True
        return callee not in self.finished and callee.home in (None, self.home)

    def _repeat(self, call: Call) -> None:
        pairs = zip(self.function.parameters, call.arguments, strict=True)
        changed = [(parameter, argument) for parameter, argument in pairs if parameter is not argument]
        values = self._operands([argument for _, argument in changed])
        self._flush()
        targets = [self._node(ast.Name, self._name(parameter), _STORE) for parameter, _ in changed]
        if len(changed) == 1:
            self.statements.append(self._node(ast.Assign, targets, values[0]))
        elif changed:
            together = self._node(ast.Tuple, targets, _STORE), self._node(ast.Tuple, values, _LOAD)
            self.statements.append(self._node(ast.Assign, [together[0]], together[1]))
        self.statements.append(self._node(ast.Continue))

    def _invoke(self, call: Call, counted: bool) -> ast.expr:
        self.line = self.sites.setdefault(call.site, len(self.sites) + 1)
        if isinstance(call.function, Var) and nodes.known_function(call.function):
            callee, arguments = self._load(self._name(call.function)), self._operands(call.arguments)
        else:
            callee, *arguments = self._operands(call.operands(), not (counted and call.function in self.waiting))
        if counted:
            test = self._call("next", self._load("ticks"))
            callee = self._node(ast.IfExp, test, callee, self._call("bounced", callee))
        return self._call(callee, *arguments)

    def _expression(self, expr: Expr) -> ast.expr:
        match expr:
            case Call():
                return self._invoke(expr, False)
            case Primitive():
                return self._primitive(expr)
            case Field():
                if isinstance(expr.key, int):
                    return self._index(self._operands([expr.record])[0], expr.key)
                (record,) = self._operands([expr.record], fuse=False)
                finder = self._node(ast.Attribute, self._index(record, 0), "index", _LOAD)
                return self._index(record, self._call(finder, self._constant(expr.key)))
            case Make():
                tag = [] if expr.tag is None else [self._constant(expr.tag)]
                return self._node(ast.Tuple, tag + self._operands(expr.arguments), _LOAD)
            case Switch():
                return self._choice(expr)
            case Block():
                self._bind_all(expr)
                return self._expression(expr.result)
        return self._operands([expr])[0]

    def _primitive(self, primitive: Primitive) -> ast.expr:
        if primitive.site:
            self.line = self.sites.setdefault(primitive.site, len(self.sites) + 1)
        template = templates.choose(primitive.name, primitive.arguments)
        if template is None:
            return self._call(self._link(primitive.name, -1), *self._operands(primitive.arguments))
        root, names = templates.parse(template)
        letters = "abc"[: len(primitive.arguments)]
        once = all(names.count(letter) == 1 for letter in letters)
        operands = dict(zip(letters, self._operands(primitive.arguments, once), strict=True))
        for name, function in (("f", primitive.name), *templates.LINKED.items()):
            if name in names:
                operands[name] = self._load(self._link(function, -1))
        result: ast.expr = templates.fill(root, operands, self.line)
        return result

    def _arm(self, body: Expr) -> ast.expr:
        value = self._expression(body)
        self._flush()
        return value

    def _choice(self, switch: Switch) -> ast.expr:
        """A switch whose value is needed: a conditional expression if its arms need no statements."""
        tests = self._tests(switch)
        arms = [self._nested(self._arm, body) for body in (*switch.cases.values(), switch.default)]
        rest, result = arms.pop()
        if not rest and not any(statements for statements, _ in arms):
            for test, (_, value) in zip(reversed(tests), reversed(arms), strict=True):
                result = self._conditional(test, value, result)
            return result  # type: ignore[no-any-return]
        name = self._name(Var())
        rest.append(self._assign(name, result))
        for test, (statements, value) in zip(reversed(tests), reversed(arms), strict=True):
            rest = [self._node(ast.If, test, [*statements, self._assign(name, value)], rest)]
        self.statements += rest
        return self._load(name)

    def _conditional(self, test: ast.expr, then: ast.expr, otherwise: ast.expr) -> ast.expr:
        if isinstance(otherwise, ast.Constant) and otherwise.value is False:
            return self._node(ast.BoolOp, ast.And(), [test, then])
        if isinstance(then, ast.Constant) and then.value is True:
            return self._node(ast.BoolOp, ast.Or(), [test, otherwise])
        return self._node(ast.IfExp, test, then, otherwise)


def _is_used_once(variable: Var) -> bool:
    return variable.uses == 1 and not (variable.home or variable.recursive)
