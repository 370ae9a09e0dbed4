"""Orders and dominators of a graph whose vertices are 0, 1, ... The project's one dominator algorithm."""

from spirula.hints import Final

UNREACHED: Final = -1


def reverse_postorder(successors: list[list[int]], root: int) -> list[int]:
    """The vertices that `root` reaches; where there is a choice, earlier successors come first."""
    remaining = [len(targets) for targets in successors]
    seen = [False] * len(successors)
    seen[root] = True
    order: list[int] = []
    stack = [root]
    while stack:
        vertex = stack[-1]
        if remaining[vertex]:
            remaining[vertex] -= 1
            target = successors[vertex][remaining[vertex]]
            if not seen[target]:
                seen[target] = True
                stack.append(target)
        else:
            order.append(stack.pop())
    order.reverse()
    return order


def immediate_dominators(successors: list[list[int]], root: int) -> list[int]:
    """Each vertex's immediate dominator: itself for the root, UNREACHED if the root does not reach it.

    Cooper, Harvey and Kennedy's iteration, which settles in two rounds on a reducible graph.
    """
    order = reverse_postorder(successors, root)
    rank = [0] * len(successors)
    predecessors: list[list[int]] = [[] for _ in successors]
    for position, vertex in enumerate(order):
        rank[vertex] = position
        for target in successors[vertex]:
            predecessors[target].append(vertex)
    dominators = [UNREACHED] * len(successors)
    dominators[root] = root
    changed = True
    while changed:
        changed = False
        for vertex in order[1:]:
            common = UNREACHED
            # Latest first, so that a long ladder of branches to one block is climbed once.
            for other in reversed(predecessors[vertex]):
                if dominators[other] == UNREACHED:
                    continue
                while common != UNREACHED and other != common:
                    if rank[other] > rank[common]:
                        other = dominators[other]
                    else:
                        common = dominators[common]
                common = other
            if dominators[vertex] != common:
                dominators[vertex] = common
                changed = True
    return dominators
