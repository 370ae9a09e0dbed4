"""The text of derived instances.

Each class's module is bound to a name of its own, so that an instance depends on nothing in the user's scope
but the instances for its fields.
"""

from spirula.gluon.check.printer import show_name
from spirula.gluon.syntax import tree

_MODULES = {"Eq": "std.cmp", "Show": "std.show", "Serialize": "std.json.ser", "Deserialize": "std.json.de"}

# A constructor's name, which is empty for a record, and the names of the parts.
_Shape = tuple[str, list[str]]


class Underivable(Exception):
    pass


def imports(name: str) -> str:
    return f"let derived'{name} = import! {_MODULES[name]}"


def instance(name: str, binding: tree.TypeBinding) -> str:
    if name not in _MODULES:
        raise Underivable(f"cannot derive `{name}`; the choices are {', '.join(_MODULES)}")
    module = f"derived'{name}"
    parameters = [parameter.name for parameter in binding.parameters]
    needs = "".join(f"[{module}.{name} {parameter}] -> " for parameter in parameters)
    head = f"rec let {name.lower()}_{binding.name} : {needs}{module}.{name} ({' '.join([binding.name, *parameters])}) ="
    write = {"Eq": _eq, "Show": _show, "Serialize": _serialize, "Deserialize": _deserialize}[name]
    instances = [f"let {{ ? }} = {module}"] if name.endswith("erialize") else []
    return "\n    ".join([head, *instances, *write(module, _shapes(binding))])


def _shapes(binding: tree.TypeBinding) -> list[_Shape]:
    """Each constructor with its arguments' numbers, or one nameless shape with a record's fields."""
    body = binding.body
    if isinstance(body, tree.VariantType) and body.constructors:
        return [(one.name, [str(index) for index in range(_arity(one))]) for one in body.constructors]
    if isinstance(body, tree.RowType) and not body.effect:
        return [("", [field.name for field in body.fields if not tree.is_upper(field.name)])]
    if isinstance(body, tree.TupleType) and len(body.items) != 1:
        return [("", [f"_{index}" for index in range(len(body.items))])]
    raise Underivable("instances can only be derived for records and variants")


def _arity(constructor: tree.ConstructorType) -> int:
    count, rest = len(constructor.arguments), constructor.signature
    while isinstance(rest, (tree.FunctionType, tree.ForallType)):
        count += isinstance(rest, tree.FunctionType)
        rest = rest.result if isinstance(rest, tree.FunctionType) else rest.body
    return count


def _build(shape: _Shape, prefix: str) -> str:
    """As a pattern it names the parts `prefix0`, `prefix1` and so on; as an expression it joins them."""
    name, parts = shape
    if name:
        return " ".join([name, *[prefix + part for part in parts]])
    return "{ " + ", ".join(f"{show_name(part)} = {prefix}{index}" for index, part in enumerate(parts)) + " }"


def _method(name: str, subject: str, arms: list[tuple[str, str]]) -> list[str]:
    return [f"{{ {name} ->", f"    match {subject} with", *[f"    | {left} -> {right}" for left, right in arms], "}"]


def _eq(module: str, shapes: list[_Shape]) -> list[str]:
    arms = []
    for shape in shapes:
        tests = [f"{module}.(==) l{index} r{index}" for index in range(len(shape[1]))]
        arms.append((f"({_build(shape, 'l')}, {_build(shape, 'r')})", " && ".join(tests) or "0 #Int== 0"))
    return _method(r"(==) = \left right", "(left, right)", [*arms, ("_", "0 #Int== 1")])


def _show(module: str, shapes: list[_Shape]) -> list[str]:
    arms = []
    for shape in shapes:
        name, parts = shape
        pieces = [f'"{name or "{"}"']
        for index, part in enumerate(parts):
            shown = f"({module}.show x{index})"
            pieces += ['" ("', shown, '")"'] if name else [f'r"{"," * bool(index)} {part} = "', shown]
        text = pieces[0]
        for piece in pieces[1:] + ([] if name else ['" }"']):
            text = f"(append {text} {piece})"
        arms.append((_build(shape, "x"), text))
    return ["let { append } = import! std.string.prim", *_method(r"show = \value", "value", arms)]


def _serialize(module: str, shapes: list[_Shape]) -> list[str]:
    """A constructor stands for its argument alone, or for `null`."""
    imports = ["let { Result } = import! std.types", "let { Value } = import! std.json"]
    name, parts = shapes[0]
    if name:
        if any(len(arguments) > 1 for _, arguments in shapes):
            raise Underivable("`Serialize` can only be derived where constructors have at most one argument")
        arms = [(_build(shape, "x"), f"{module}.serialize x0" if shape[1] else "null") for shape in shapes]
        # The imports stay out of the arms, where they could hide the user's constructors.
        null = ["let null =", *[f"    {line}" for line in imports], "    Ok Null"]
        return [*null, *_method(r"serialize = \value", "value", arms)]
    imports += ["let maps = import! std.map", "let strings = import! std.string"]
    lines = [*imports, "let flat_map = (import! std.result).monad.flat_map", r"{ serialize = \value ->"]
    fields = "maps.empty"
    for index, part in enumerate(parts):
        lines.append(f"    do x{index} = {module}.serialize value.{show_name(part)}")
        fields = f'(maps.insert ?strings.ord r"{part}" x{index} {fields})'
    return [*lines, f"    Ok (Object {fields})", "}"]


def _deserialize(module: str, shapes: list[_Shape]) -> list[str]:
    """The first constructor whose argument can be read wins."""
    name, parts = shapes[0]
    if name:
        for shape in shapes:
            if len(shape[1]) != 1:
                raise Underivable("`Deserialize` can only be derived where each constructor has one argument")
        choices = [f"({module}.functor.map {name} {module}.deserializer)" for name, _ in shapes]
        reader = choices[0]
        for choice in choices[1:]:
            reader = f"({module}.alternative.or {reader} {choice})"
    else:
        names = " ".join(f"x{index}" for index in range(len(parts)))
        build = f"(\\{names} -> {_build(shapes[0], 'x')})" if parts else "()"
        reader = f"({module}.applicative.wrap {build})"
        for part in parts:
            reader = f'({module}.applicative.apply {reader} ({module}.field r"{part}" {module}.deserializer))'
    return [f"{{ deserializer = \\input -> {reader} input }}"]
