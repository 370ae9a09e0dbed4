"""Source positions of inlined code: each debug scope is marked as inlined at the call."""

from __future__ import annotations

from spirula.hints import final
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.module import Module, instruction_set_name
from spirula.ir.nodes import Location, Node


@final
class InlinedLocations:
    """For one call. `call` is its location, which has a scope."""

    def __init__(self, module: Module, call: Location, scope: Node) -> None:
        self.module = module
        self.locations: dict[Location, Location] = {}
        line = call.line.literals[0] if call.line is not None else 0
        if instruction_set_name(scope).startswith(debug.SHADER_SET):
            number = call.debug_line.args[2] if call.debug_line is not None else module.uint(line)
            self.site = Node(op.ExtInst, module.void, [scope.args[0], number, *scope.args[1:]], (debug.INLINED_AT,))
        else:
            self.site = Node(op.ExtInst, module.void, list(scope.args), (debug.INLINED_AT, line))

    def of(self, old: Location) -> Location:
        scope = old.scope
        if scope is None:
            return old
        found = self.locations.get(old)
        if found is None:
            site = self.extend(scope.args[2] if len(scope.args) > 2 else None)
            inlined = Node(scope.op, scope.type, [scope.args[0], scope.args[1], site], scope.literals)
            found = self.locations[old] = Location(old.line, old.debug_line, inlined)
        return found

    def extend(self, site: Node | None) -> Node:
        """The chain of call sites that starts with `site`, with this call at its outer end."""
        chain: list[Node] = []
        while site is not None and site not in chain and site.literals[:1] == (debug.INLINED_AT,):
            chain.append(site)
            site = site.args[-1]
        outer = self.site
        for link in reversed(chain):
            is_outermost = link is chain[-1]
            args = (link.args if is_outermost else link.args[:-1]) + [outer]
            outer = self.module.declare(op.ExtInst, link.type, args, link.literals)
        return outer
