"""Finding the values of implicit arguments."""

from dataclasses import replace

from spirula.gluon.check import types
from spirula.gluon.check.annotations import Annotations
from spirula.gluon.check.printer import TypePrinter, show_name
from spirula.gluon.check.scope import Candidate, Hole
from spirula.gluon.check.types import Forall, Function, Meta, Named, Row, Type, Variable, resolve, spine
from spirula.gluon.expand.metadata import Metadata
from spirula.gluon.syntax import tree

_MAX_FIELD_DEPTH = 8

_Path = tuple[tuple[str, Type], ...]
_Chain = tuple[tuple[Candidate, int], ...]


class Implicits(Annotations):
    def bind(self, symbol: tree.Symbol, type: Type) -> None:
        """Give a symbol its type, and offer it for implicit arguments if it qualifies."""
        self.found.symbols[symbol] = type
        self._offer(symbol, (), type, self.metadata_of(symbol))

    def offer_fields(self, symbol: tree.Symbol, path: _Path, type: Type, metadata: Metadata) -> None:
        variables: tuple[Variable, ...] = ()
        while isinstance(type := types.expand(type), Forall):
            variables, type = variables + type.variables, type.body
        if isinstance(type, Row) and type.sort == "record" and len(path) < _MAX_FIELD_DEPTH:
            for name, field in types.flatten(type).fields.items():
                self._offer(symbol, (*path, (name, type)), types.forall(variables, field), metadata.field(name))

    def _offer(self, symbol: tree.Symbol, path: _Path, type: Type, metadata: Metadata) -> None:
        result = _past_implicits(type)
        chain = _alias_chain(result)
        if "implicit" not in metadata.attributes and not any(named.implicit for named in chain):
            return
        key = chain[-1] if chain else None
        # A recursive binding is offered once more when its type is final.
        others = [
            old for old in self.scope.candidates.get(key, ()) if (old.symbol, len(old.path)) != (symbol, 0) or path
        ]
        if any(old.definition == metadata.definition for old in others):
            return
        candidate = Candidate(symbol, path, type, result, metadata.definition)
        self.scope = replace(self.scope, candidates=self.scope.candidates | {key: (*others, candidate)})
        self.offer_fields(symbol, path, type, metadata)

    def hole(self, type: Type, place: tree.Node) -> Hole:
        hole = Hole(type, self.scope, place)
        self.pending.append(hole)
        return hole

    def solve(self, mark: int) -> None:
        """Solve the holes made since `mark`, just before the current level is generalized.

        A hole waits if its type hangs on an unknown of an outer level, which may yet be found.
        """
        holes = self.pending[mark:]
        del self.pending[mark:]
        holes.sort(key=lambda hole: _unknown(hole.type) is not None)
        for hole in holes:
            self._solve(hole, ())
        self.keep_monomorphic(mark)

    def keep_monomorphic(self, mark: int) -> None:
        """What unsolved holes still need cannot be generalized at this level."""
        for hole in self.pending[mark:]:
            for part in types.nodes(hole.type):
                if isinstance(part, Meta):
                    part.level = min(part.level, self.level - 1)

    def _solve(self, hole: Hole, chain: _Chain) -> bool:
        goal = hole.type
        unknown = _unknown(goal)
        if unknown and 1 <= unknown.level < self.level:
            self.pending.append(hole)
            return True
        if unknown and self.is_faulty:
            return False
        aliases = _alias_chain(goal)
        available = hole.scope.candidates
        if isinstance(resolve(goal), Meta):
            candidates = [candidate for group in available.values() for candidate in group]
        else:
            candidates = [*available.get(None, ()), *(available.get(aliases[-1], ()) if aliases else ())]
        candidates.reverse()
        # Names decide first, so that two aliases of one structure can each have an instance.
        by_name = [candidate for candidate in candidates if _same_names(candidate.result, goal)]
        for group in (by_name, candidates):
            for index, candidate in enumerate(group):
                needs, result = self._open(candidate)
                if self.fits(goal, result):
                    self.attempt(goal, result)
                    return self._commit(hole, candidate, needs, group[index + 1 :], chain)
        notes = ["to bring instances into scope, import them: `let { ? } = import! std.list`"]
        if any(isinstance(resolve(part), types.Rigid) for part in spine(goal)[1]):
            notes = [f"add `[{goal}] ->` to the signature that brings in this variable"]
        self.report(hole.place, f"no implicit value of type `{goal}` is in scope", *notes)
        return False

    def _open(self, candidate: Candidate) -> tuple[list[Type], Type]:
        """The candidate's own implicit arguments, and its result."""
        needs = []
        type = self.instantiate(candidate.type)
        while isinstance(type, Function) and type.implicit:
            needs.append(type.argument)
            type = self.instantiate(type.result)
        return needs, type

    def _commit(self, hole: Hole, chosen: Candidate, needs: list[Type], rest: list[Candidate], chain: _Chain) -> bool:
        rivals = [other for other in rest if self.fits(hole.type, self._open(other)[1])]
        if rivals:
            notes = [f"candidate: {self._describe(candidate)}" for candidate in (chosen, *rivals)]
            self.report(hole.place, f"more than one implicit value has the type `{hole.type}`", *notes)
            return False
        size = len(TypePrinter(canonical=True).show(hole.type).split())
        if any(earlier is chosen and size >= before for earlier, before in chain):
            notes = [f"`{self._describe(chosen)}` would need itself", "a type annotation may settle it"]
            self.report(hole.place, "the type of this implicit argument is not known well enough", *notes)
            return False
        hole.candidate = chosen
        hole.arguments = [Hole(need, hole.scope, hole.place) for need in needs]
        return all(self._solve(argument, (*chain, (chosen, size))) for argument in hole.arguments)

    def _describe(self, candidate: Candidate) -> str:
        name = ".".join(show_name(word) for word in (candidate.symbol.name, *[step[0] for step in candidate.path]))
        if candidate.symbol.name.startswith("?"):
            name = candidate.definition.partition("#")[0]
        return f"{name} : {candidate.type}"


def _past_implicits(type: Type) -> Type:
    while True:
        type = resolve(type)
        if isinstance(type, Forall):
            type = type.body
        elif isinstance(type, Function) and type.implicit:
            type = type.result
        else:
            return type


def _alias_chain(type: Type) -> list[Named]:
    """The named type at the head, and those that it is defined by."""
    chain: list[Named] = []
    while isinstance(head := spine(type)[0], Named) and (head is not types.ARROW or not chain):
        chain.append(head)
        if head.body is None:
            break
        type = head.body
    return chain


def _same_names(candidate: Type, goal: Type) -> bool:
    """Whether the heads of the first arguments agree, all the way down."""
    offered, wanted = spine(candidate)[1], spine(goal)[1]
    if not offered or not wanted:
        return True
    # In an arm that refines `a` to `Int`, the instance that is meant for `Int` comes before the one for `a`.
    if isinstance(offered[0], types.Rigid) and offered[0].target is not None:
        return False
    left, right = spine(offered[0])[0], spine(wanted[0])[0]
    if isinstance(left, (Variable, Meta)) or isinstance(right, Meta):
        return True
    return (left is right or (isinstance(left, Row) and isinstance(right, Row))) and _same_names(offered[0], wanted[0])


def _unknown(goal: Type) -> Meta | None:
    """The unknown that stands where the choice of an instance is made."""
    head, arguments = spine(goal)
    head = spine(arguments[0])[0] if arguments else head
    return head if isinstance(head, Meta) else None
