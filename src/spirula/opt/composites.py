"""Simplifies the operations that take composites apart and put them together. Too irregular for `rules.py`."""

from __future__ import annotations

from spirula.hints import TYPE_CHECKING, Final
from spirula.ir import generated_opcodes as op
from spirula.ir.nodes import Node, Type
from spirula.opt.operators import ANY_RESULT_SIGNEDNESS

if TYPE_CHECKING:
    from spirula.opt.builder import Builder

_UNDEFINED_LANE: Final = 0xFFFFFFFF
# How far back through inserts a part is looked for, which keeps each step constant time.
_MAX_STEPS: Final = 64
_MAX_REBUILT_PARTS: Final = 16


def simplify_composite(
    builder: Builder, opcode: int, type: Type, args: list[Node], literals: tuple[int, ...]
) -> Node | None:
    if opcode == op.CompositeExtract:
        return _extract(builder, type, args[0], literals)
    if opcode == op.Bitcast:
        inner = args[0]
        if inner.op == op.Bitcast and not inner.decorations and not inner.args[0].type.is_pointer():
            return builder.cast(inner.args[0], type) if not type.is_pointer() else None
        is_sign_change = type.scalar.op == op.TypeInt and type.width == inner.type.width
        if is_sign_change and ANY_RESULT_SIGNEDNESS[inner.op] and not inner.decorations and builder.is_sole_use(inner):
            return builder.derive(inner.op, type, list(inner.args))
        return inner if inner.type is type else None
    if opcode == op.CompositeConstruct:
        return _construct(builder, type, args)
    if opcode == op.CompositeInsert:
        return _insert(builder, type, args[0], args[1], literals)
    if opcode == op.VectorShuffle:
        return _shuffle(builder, type, args, literals)
    if opcode == op.CopyObject:
        return args[0]
    if opcode == op.CopyLogical:
        inner = args[0].args[0] if args[0].op == op.CopyLogical else args[0]
        return inner if inner.type is type else None
    if opcode == op.VectorExtractDynamic and 0 <= args[1].bits < args[0].type.count:
        return builder.extract(args[0], args[1].bits)
    if opcode == op.VectorInsertDynamic and 0 <= args[2].bits < type.count:
        return builder.make(op.CompositeInsert, type, [args[1], args[0]], (args[2].bits,), ())
    if opcode == op.Select and (args[1].op == op.Undef or args[2].op == op.Undef):
        return args[1] if args[2].op == op.Undef else args[2]
    return None


def _is_listed(node: Node) -> bool:
    """Whether the node's operands are its parts, one for one."""
    opcode = node.op
    is_list = opcode == op.CompositeConstruct or opcode == op.ConstantComposite or opcode == op.SpecConstantComposite
    return is_list and len(node.args) == node.type.count


def _extract(builder: Builder, type: Type, original: Node, original_path: tuple[int, ...]) -> Node | None:
    whole, path = original, original_path
    for _ in range(_MAX_STEPS):
        opcode = whole.op
        if not path:
            return whole if whole.type is type else builder.derive(op.CopyLogical, type, [whole])
        if opcode == op.Undef:
            return builder.module.undefined(type)
        if opcode == op.ConstantNull:
            return builder.module.null(type)
        if whole.region is not None and not builder.is_plain(whole):
            break
        if _is_listed(whole):
            whole, path = whole.args[path[0]], path[1:]
        elif opcode == op.CompositeConstruct and whole.type.op == op.TypeVector:
            lane = path[0]
            for part in whole.args:
                if lane < max(part.type.count, 1):
                    whole, path = part, (lane,) if part.type.count else ()
                    break
                lane -= max(part.type.count, 1)
        elif opcode == op.CompositeInsert:
            shared = min(len(path), len(whole.literals))
            if path[:shared] != whole.literals[:shared]:
                whole = whole.args[1]
            elif shared == len(whole.literals):
                whole, path = whole.args[0], path[shared:]
            else:
                break
        elif opcode == op.VectorShuffle:
            lane, count = whole.literals[path[0]], whole.args[0].type.count
            if lane == _UNDEFINED_LANE:
                return builder.module.undefined(type)
            whole, path = (whole.args[0], (lane,)) if lane < count else (whole.args[1], (lane - count,))
        elif opcode == op.CompositeExtract:
            whole, path = whole.args[0], whole.literals + path
        elif opcode == op.CopyLogical and type.width:
            whole = whole.args[0]
        else:
            break
    if not path:
        return whole
    return None if whole is original else builder.number(op.CompositeExtract, type, [whole], path, ())


def _construct(builder: Builder, type: Type, parts: list[Node]) -> Node | None:
    if len(parts) != type.count:
        if type.op == op.TypeVector and all(part.is_constant() for part in parts):
            return builder.module.composite(type, _lanes(builder, parts))
        return None
    first = parts[0] if parts else None
    if first is None or all(part.is_constant() for part in parts):
        return builder.module.composite(type, parts)
    if all(part.op == op.Undef for part in parts):
        return builder.module.undefined(type)
    if type.op == op.TypeVector:
        return _gather(builder, type, parts)
    # All the parts of one composite, in order.
    for index, part in enumerate(parts):
        if part.op != op.CompositeExtract or part.args[0] is not first.args[0] or part.decorations:
            return None
        if part.literals[-1] != index or part.literals[:-1] != first.literals[:-1]:
            return None
    whole, source = first.args[0], first.args[0].type
    for index in first.literals[:-1]:
        source = source.member(index)
    if source is not type:
        return None
    return builder.make(op.CompositeExtract, type, [whole], first.literals[:-1], ()) if first.literals[:-1] else whole


def _gather(builder: Builder, type: Type, parts: list[Node]) -> Node | None:
    """A vector whose lanes come from at most two others is a shuffle."""
    sources: list[Node] = []
    lanes: list[int] = []
    for part in parts:
        if part.op != op.CompositeExtract or part.decorations or part.args[0].type.op != op.TypeVector:
            return None
        source = part.args[0]
        if source not in sources:
            sources.append(source)
        lanes.append(part.literals[0] + (0 if source is sources[0] else sources[0].type.count))
    return (
        builder.make(op.VectorShuffle, type, [sources[0], sources[-1]], tuple(lanes), ()) if len(sources) < 3 else None
    )


def _lanes(builder: Builder, parts: list[Node]) -> list[Node]:
    lanes: list[Node] = []
    for part in parts:
        if part.type.op == op.TypeVector:
            lanes.extend([builder.extract(part, lane) for lane in range(part.type.count)])
        else:
            lanes.append(part)
    return lanes


def _insert(builder: Builder, type: Type, part: Node, whole: Node, path: tuple[int, ...]) -> Node | None:
    if part.op == op.Undef or (part.op == op.CompositeExtract and part.args[0] is whole and part.literals == path):
        return whole
    if whole.op == op.CompositeInsert and whole.literals == path:
        return builder.make(op.CompositeInsert, type, [part, whole.args[1]], path, ())
    if len(path) != 1 or not 0 < type.count <= _MAX_REBUILT_PARTS:
        return None
    # Inserts that leave nothing of an unknown composite are one construction.
    found = {path[0]: part}
    while whole.op == op.CompositeInsert and len(whole.literals) == 1 and whole.literals[0] not in found:
        found[whole.literals[0]] = whole.args[0]
        whole = whole.args[1]
    if len(found) < type.count and not (_is_listed(whole) or whole.op == op.Undef or whole.op == op.ConstantNull):
        return None
    parts = [found[index] if index in found else builder.extract(whole, index) for index in range(type.count)]
    return builder.derive(op.CompositeConstruct, type, parts)


def _shuffle(builder: Builder, type: Type, args: list[Node], literals: tuple[int, ...]) -> Node | None:
    if _UNDEFINED_LANE in literals:
        return None
    count = args[0].type.count
    picks = [(args[0], lane) if lane < count else (args[1], lane - count) for lane in literals]
    if all(_is_listed(source) for source, _ in picks):
        return builder.derive(op.CompositeConstruct, type, [source.args[lane] for source, lane in picks])
    for candidates in ([_through_shuffles(source, lane) for source, lane in picks], picks):
        first = second = candidates[0][0]
        for source, _ in candidates:
            if source is not first:
                second = source
        if any(source is not first and source is not second for source, _ in candidates):
            continue
        lanes = tuple([lane if source is first else lane + first.type.count for source, lane in candidates])
        if first.type is type and lanes == tuple(range(type.count)):
            return first
        if first is args[0] and second is args[1] and lanes == literals:
            return None
        return builder.number(op.VectorShuffle, type, [first, second], lanes, ())
    return None


def _through_shuffles(source: Node, lane: int) -> tuple[Node, int]:
    if source.op == op.VectorShuffle and source.literals[lane] != _UNDEFINED_LANE:
        inner, count = source.literals[lane], source.args[0].type.count
        return (source.args[0], inner) if inner < count else (source.args[1], inner - count)
    return source, lane
