"""The optimizer: one copy of a module's Core, which inlines, specializes and folds as it goes.

A lambda that is mentioned once is not copied where it stands. It waits as a `_Deferred` until its use shows
whether it is called, which turns a chain of `flat_map`s into straight code in a single pass. A function whose
implicit arguments are all global instances gets one specialized copy for them, wherever it was defined. So does
a recursion for the known functions that it is given. A function whose closure is called at once, as an IO action or
a parser is, gets a copy that takes that argument too.
"""

from __future__ import annotations

from collections.abc import Mapping

from spirula.gluon.core import cleanup, nodes, rewrites
from spirula.gluon.core.nodes import (
    Atom,
    Block,
    Call,
    Const,
    Expr,
    Field,
    Lambda,
    Make,
    Primitive,
    Site,
    Switch,
    Var,
    known_function,
)
from spirula.gluon.errors import STD_PATH

_INLINE_SIZE = 12
# What a larger function gains from an argument that is known.
_FUNCTION_BONUS = 50
_RECORD_BONUS = 8
_MAX_INLINE_DEPTH = 12
_MAX_SPECIALIZATION_DEPTH = 20
_MAX_COPIED_SIZE = 200
_MAX_PARTNERS = 4
_MAX_SITE_FRAMES = 8
# Inlining stops once it has copied this many times the module's own size.
_GROWTH = 30
# How far back a call may be that is joined with the call of its result.
_MAX_REACH = 8


class _Context:
    """One copy of some code: what its variables stand for, and the call through which it was inlined."""

    __slots__ = ("caller", "depth", "values")

    def __init__(self, values: dict[Var, _Operand], caller: Site, depth: int) -> None:
        self.values = values
        self.caller = caller
        self.depth = depth

    def site(self, site: Site) -> Site:
        if not site or not self.caller:
            return site or self.caller
        return self.caller if site[0][1].startswith(STD_PATH) else (site + self.caller)[:_MAX_SITE_FRAMES]


class _Deferred:
    """A lambda that has not been copied yet. It keeps its place among the bindings."""

    __slots__ = ("context", "function", "is_global", "variable")

    def __init__(self, function: Lambda, context: _Context, is_global: bool) -> None:
        self.function = function
        self.context = context
        self.is_global = is_global
        self.variable: Var | None = None


_Operand = Var | Const | _Deferred
_Output = list[tuple[Var, Expr] | _Deferred]


class Simplifier:
    def __init__(self, home: str) -> None:
        self.home = home
        self.top: _Output = []
        self.output = self.top
        self.copies: dict[tuple[Atom, ...], Var] = {}
        self.instances: dict[tuple[Atom, ...], Atom] = {}
        self.specializing = 0
        # The results of calls that no variable with several uses has stood for.
        self.unshared: set[Atom] = set()
        # The last finished functions of the `rec` groups that are being copied, unless they call themselves directly.
        # Inlining them into the rest turns a cycle of tail calls into one loop.
        self.partners: tuple[Var, ...] = ()
        self.fuel = 0

    def module(self, expr: Expr) -> Block:
        """The result is a global, as are all the block's variables, numbered in order."""
        self.fuel = 20_000 + _GROWTH * cleanup.count_uses(expr)
        result = self._atom(self._value(expr, _Context({}, (), 0)))
        if not isinstance(result, Var) or result.home != self.home:
            definition = result.definition if isinstance(result, Var) else None
            result = self._emit(result)
            result.definition = definition if isinstance(definition, Make) else result.definition
        result.uses += 1
        tidied = cleanup.tidy(self._bindings(), result)
        assert isinstance(tidied, Block)
        for index, (variable, _) in enumerate(tidied.bindings):
            variable.index = index
        return tidied

    def _bindings(self) -> list[tuple[Var, Expr]]:
        bindings = []
        for entry in self.output:
            if not isinstance(entry, _Deferred):
                bindings.append(entry)
            elif entry.variable and (entry.is_global or entry.variable.home is None):
                assert entry.variable.definition
                bindings.append((entry.variable, entry.variable.definition))
        return bindings

    def _new(self, name: str = "") -> Var:
        variable = Var(name)
        variable.home = self.home if self.output is self.top else None
        return variable

    def _emit(self, value: Expr, variable: Var | None = None) -> Var:
        variable = variable or self._new()
        if isinstance(value, (Make, Primitive)) or (variable.home and not isinstance(value, Switch)):
            variable.definition = value
        for operand in [value.subject] if isinstance(value, Switch) else value.operands() or [value]:
            if isinstance(operand, Var):
                operand.uses += 1
        self.output.append((variable, value))
        return variable

    def _scope(self, expr: Expr, context: _Context, arguments: list[_Operand], site: Site) -> Expr:
        """Copy an expression into a block of its own."""
        outer, self.output = self.output, []
        result = self._atom(self._value(expr, context, arguments, site))
        if isinstance(result, Var):
            result.uses += 1
        tidied = cleanup.tidy(self._bindings(), result)
        self.output = outer
        return tidied

    def _atom(self, operand: _Operand) -> Atom:
        if not isinstance(operand, _Deferred):
            return operand
        if operand.variable is None:
            variable = operand.variable = Var(operand.function.name)
            variable.home = self.home if operand.is_global else None
            self._complete(variable, operand.function, operand.context)
            self._hoist(variable)
        return operand.variable

    def _atoms(self, expressions: list[Expr], context: _Context) -> list[Expr]:
        return [self._atom(self._value(expression, context)) for expression in expressions]

    def _declare(self, variable: Var, source: Lambda) -> Lambda:
        """Give the variable its arity, so that calls of it can be made before its body is copied."""
        parameters = [Var(parameter.name, parameter.implicit) for parameter in source.parameters]
        function = variable.definition = Lambda(parameters, nodes.UNIT, source.name)
        return function

    def _complete(self, variable: Var, source: Lambda, context: _Context) -> None:
        function = known_function(variable) or self._declare(variable, source)
        context.values.update(zip(source.parameters, function.parameters, strict=True))
        function.body = self._scope(source.body, context, [], ())
        cleanup.measure(function)

    def _hoist(self, variable: Var) -> bool:
        """Make a local function global if it needs nothing around it."""
        function = known_function(variable)
        assert function
        if variable.home or any(free is not variable for free in function.free):
            return False
        variable.home = self.home
        self.top.append((variable, function))
        return True

    def _defer(self, function: Lambda, context: _Context) -> _Deferred:
        deferred = _Deferred(function, context, self.output is self.top)
        self.output.append(deferred)
        return deferred

    def _bind(self, variable: Var, operand: _Operand, context: _Context) -> None:
        if variable.uses > 1:
            operand = self._atom(operand)
            self.unshared.discard(operand)
        if isinstance(operand, Var) and not operand.name and operand.index < 0:
            operand.name = variable.name
        context.values[variable] = operand

    def _value(
        self, expr: Expr, context: _Context, arguments: list[_Operand] | None = None, site: Site = ()
    ) -> _Operand:
        """Copy the expression, applied to any `arguments`, into the current block."""
        result: _Operand
        if isinstance(expr, Var):
            result = context.values.get(expr, expr)
        elif isinstance(expr, Const):
            result = expr
        elif isinstance(expr, Call) and rewrites.has_plain_arguments(expr):
            given = [self._value(argument, context) for argument in expr.arguments]
            return self._value(expr.function, context, given + (arguments or []), context.site(expr.site))
        elif isinstance(expr, Call):
            function = self._value(expr.function, context)
            given = [self._value(argument, context) for argument in expr.arguments]
            return self._call(function, given + (arguments or []), context.site(expr.site), context.depth)
        elif isinstance(expr, Block):
            bindings, last = rewrites.joined_calls(expr)
            self._block(bindings, context)
            return self._value(last, context, arguments, site)
        elif isinstance(expr, Switch):
            return self._switch(expr, context, arguments or [], site)
        elif isinstance(expr, Lambda):
            result = self._defer(expr, context)
        elif isinstance(expr, Field):
            result = self._field(self._atom(self._value(expr.record, context)), expr.key)
        elif isinstance(expr, Make):
            result = self._emit(Make(expr.tag, self._atoms(expr.arguments, context)))
        else:
            assert isinstance(expr, Primitive)
            atoms = self._atoms(expr.arguments, context)
            result = cleanup.fold(expr.name, atoms) or self._emit(Primitive(expr.name, atoms, context.site(expr.site)))
        return self._call(result, arguments, site, context.depth) if arguments else result

    def _field(self, record: Atom, key: int | str) -> Atom:
        made = record.definition if isinstance(record, Var) else None
        # An arm that cannot be reached may ask a constructor for more than it has.
        if isinstance(made, Make) and made.tag is not None:
            index = made.tag.index(key) if isinstance(key, str) else key
            if index <= len(made.arguments):
                field = made.arguments[index - 1]
                assert isinstance(field, (Var, Const))
                return field
        return self._emit(Field(record, key))

    def _block(self, bindings: list[tuple[Var, Expr]], context: _Context) -> None:
        group = {}
        for variable, value in bindings:
            if variable.recursive:
                copy = group[variable] = context.values[variable] = self._new(variable.name)
                copy.recursive = True
                if isinstance(value, Lambda):
                    self._declare(copy, value)
        outer = self.partners
        for variable, value in bindings:
            if variable.recursive and isinstance(value, Lambda):
                self._recursive_function(group[variable], value, context)
                continue
            self.partners = outer
            if variable.recursive:
                built = context.values[variable] = self._atom(self._value(value, context))
                self._emit(built, group[variable])
            else:
                self._bind(variable, self._value(value, context), context)
        self.partners = outer

    def _recursive_function(self, copy: Var, source: Lambda, context: _Context) -> None:
        self._complete(copy, source, context)
        assert copy.definition
        if not self._hoist(copy):
            self.output.append((copy, copy.definition))
        if copy not in nodes.walk(copy.definition):
            self.partners = (*self.partners[-_MAX_PARTNERS:], copy)

    def _switch(self, switch: Switch, context: _Context, arguments: list[_Operand], site: Site) -> _Operand:
        subject = self._atom(self._value(switch.subject, context))
        known = subject.definition if isinstance(subject, Var) else None
        if isinstance(subject, Const) or isinstance(known, Make):
            value = subject.value if isinstance(subject, Const) else (known.tag,)  # type: ignore[union-attr]
            key = value[0] if isinstance(value, tuple) else value
            return self._value(switch.cases.get(key, switch.default), context, arguments, site)
        if isinstance(known, Primitive) and known.name == "compare":
            return self._value(rewrites.comparisons(switch, known), context, arguments, site)
        arguments = [self._atom(argument) for argument in arguments]
        cases = {key: self._scope(body, context, arguments, site) for key, body in switch.cases.items()}
        default = self._scope(switch.default, context, arguments, site)
        if nodes.is_branch(switch) and isinstance(then := cases[True], Const) and isinstance(default, Const):
            if then.value is True and default.value is False:
                return subject
            if then.value is False and default.value is True:
                return self._emit(Primitive("not", [subject], ()))
        return self._emit(Switch(subject, cases, default, switch.by_tag))

    def _call(self, callee: _Operand, arguments: list[_Operand], site: Site, depth: int) -> _Operand:
        if isinstance(callee, _Deferred) and callee.variable is None:
            function, context = callee.function, callee.context
            if function.name:
                context = _Context(context.values, site, context.depth)
            return self._enter(function, context, arguments, site)
        callee = self._atom(callee)
        if earlier := self._take_back(callee):
            return self._call(earlier[0], earlier[1] + arguments, earlier[2], depth)
        known = known_function(callee)
        count = len(known.parameters) if known else 1
        if known and isinstance(callee, Var):
            if special := self._specialize(callee, known, arguments):
                rest = arguments[special[1] :]
                return self._call(special[0], rest, site, depth) if rest else special[0]
            if len(arguments) < count:
                missing = [Var() for _ in range(count - len(arguments))]
                for parameter in missing:
                    parameter.uses = 1
                body = Call(callee, [*[self._atom(argument) for argument in arguments], *missing], site)
                return self._defer(Lambda(missing, body), _Context({}, (), depth))
            if depth < _MAX_INLINE_DEPTH and self._worth_inlining(callee, known, arguments):
                self.fuel -= known.size
                return self._enter(known, _Context({}, site, depth + 1), arguments, site)
            if callee.recursive and (copy := self._for_functions(callee, known, arguments)):
                return self._call(copy[0], [one for at, one in enumerate(arguments) if at not in copy[1]], site, depth)
        result = self._emit(Call(callee, [self._atom(argument) for argument in arguments[:count]], site))
        self.unshared.add(result)
        return self._call(result, arguments[count:], site, depth) if arguments[count:] else result

    def _take_back(self, result: Atom) -> tuple[Var, list[_Operand], Site] | None:
        """Undo the call that has just made this closure, if a copy of the callee can take its argument too."""
        if result not in self.unshared or not isinstance(result, Var) or result.uses:
            return None
        for at in range(len(self.output) - 1, max(len(self.output) - _MAX_REACH, 0) - 1, -1):
            entry = self.output[at]
            if isinstance(entry, _Deferred) or (entry[0] is not result and cleanup.is_pure(entry[1])):
                continue
            call = entry[1]
            if entry[0] is not result or not isinstance(call, Call) or not (longer := self._lengthen(call.function)):
                return None
            del self.output[at]
            cleanup.count_uses(call, -1)
            return longer, [one for one in call.arguments if isinstance(one, (Var, Const))], call.site
        return None

    def _lengthen(self, callee: Expr) -> Var | None:
        """For a function that gives closures, a copy with one more parameter that calls them."""
        function = known_function(callee)
        if not (isinstance(callee, Var) and function and any(map(known_function, nodes.tails(function.body)))):
            return None
        extra = Var()
        extra.uses = 1
        source = Lambda([*function.parameters, extra], Call(function.body, [extra], ()), function.name)
        return self._copy(callee, function, source, {})

    def _for_functions(self, callee: Var, function: Lambda, arguments: list[_Operand]) -> tuple[Var, list[int]] | None:
        """For a recursion such as a fold, a copy with the functions that it is given built in, and their places."""
        places = [at for at, one in enumerate(arguments) if isinstance(one, _Deferred) or known_function(one)]
        if not places or function.size > _MAX_COPIED_SIZE:
            return None
        places = [at for at in rewrites.fixed_parameters(callee, function) if at in places]
        rest = [parameter for at, parameter in enumerate(function.parameters) if at not in places]
        if not (places and rest):
            return None
        fixed = {function.parameters[at]: self._atom(arguments[at]) for at in places}
        copy = self._copy(callee, function, Lambda(rest, function.body, function.name), fixed)
        return (copy, places) if copy else None

    def _copy(self, callee: Var, function: Lambda, source: Lambda, fixed: Mapping[Var, Atom]) -> Var | None:
        """Define `source`, a variation of the function in which some parameters are fixed. Its own calls go to it."""
        key = (callee, *fixed, *fixed.values())
        if key in self.copies or not self._may_copy(function):
            return self.copies.get(key)
        is_global = all(isinstance(one, Var) and one.home for one in (callee, *fixed.values()))
        outer, self.output = self.output, self.top if is_global else self.output
        variable = self.copies[key] = self._new(callee.name)
        variable.recursive = True
        self.specializing += 1
        self.fuel -= function.size
        self._complete(variable, source, _Context(dict(fixed), (), 0))
        assert variable.definition
        self.output.append((variable, variable.definition))
        variable.recursive = callee.recursive or variable.uses > 0
        self.specializing -= 1
        self.output = outer
        if not is_global:
            # The next call may be outside this copy's scope.
            del self.copies[key]
        return variable

    def _may_copy(self, function: Lambda) -> bool:
        return 0 < function.size <= self.fuel and self.specializing < _MAX_SPECIALIZATION_DEPTH

    def _enter(self, function: Lambda, context: _Context, arguments: list[_Operand], site: Site) -> _Operand:
        count = len(function.parameters)
        for parameter, argument in zip(function.parameters, arguments, strict=False):
            self._bind(parameter, argument, context)
        if len(arguments) < count:
            return self._defer(Lambda(function.parameters[len(arguments) :], function.body, function.name), context)
        return self._value(function.body, context, arguments[count:], site)

    def _worth_inlining(self, callee: Var, function: Lambda, arguments: list[_Operand]) -> bool:
        if callee.recursive and callee not in self.partners:
            return False
        limit = _INLINE_SIZE + (_FUNCTION_BONUS if callee.recursive or len(arguments) > len(function.parameters) else 0)
        for argument in arguments:
            if isinstance(argument, _Deferred) or known_function(argument):
                limit += _FUNCTION_BONUS
            elif isinstance(argument, Var) and isinstance(argument.definition, Make):
                limit += _RECORD_BONUS
        return 0 < function.size <= min(limit, self.fuel)

    def _specialize(self, callee: Var, function: Lambda, arguments: list[_Operand]) -> tuple[Atom, int] | None:
        """What the function is for its leading implicit arguments, if they are global instances, and their count."""
        fixed = {}
        for parameter, argument in zip(function.parameters, arguments, strict=False):
            if not parameter.implicit:
                break
            if not (isinstance(argument, Var) and argument.home and isinstance(argument.definition, Make)):
                return None
            fixed[parameter] = argument
        if not (fixed and callee.home):
            return None
        rest = Lambda(function.parameters[len(fixed) :], function.body, function.name)
        special = self._copy(callee, function, rest, fixed) if rest.parameters else self._build(callee, function, fixed)
        return (special, len(fixed)) if special else None

    def _build(self, callee: Var, function: Lambda, fixed: Mapping[Var, Atom]) -> Atom | None:
        """An instance that is made from others is made once, when the module loads."""
        key = (callee, *fixed.values())
        if key not in self.instances and self._may_copy(function) and cleanup.only_builds(function):
            outer, self.output = self.output, self.top
            variable = self.instances[key] = self._new(callee.name)
            variable.recursive = True
            self.specializing += 1
            self.fuel -= function.size
            self.instances[key] = self._atom(self._value(function.body, _Context(dict(fixed), (), 0)))
            self._emit(self.instances[key], variable)
            self.specializing -= 1
            self.output = outer
        return self.instances.get(key)
