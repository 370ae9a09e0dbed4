"""Remake src/spirula/opt/generated_rules.py, ordinary typed code that mypyc can compile, from opt/rules.py."""

import ast
import itertools
import re
from pathlib import Path

from spirula.ir import generated_opcodes as op
from spirula.opt.operators import COMMUTATIVE, SAME_TYPED
from spirula.opt.rules import RULES

OUTPUT = Path(__file__).resolve().parent.parent / "src/spirula/opt/generated_rules.py"
HEADER = '''"""The rules of rules.py as code. Made by scripts/generate_rules.py."""

from __future__ import annotations

from spirula.hints import TYPE_CHECKING
from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate_scalars import is_number
from spirula.ir.floats import bits_of
from spirula.ir.nodes import Node, Type
from spirula.opt import options
from spirula.opt.bits import alignment, highest, is_natural, is_power_of_two, log2, ones, possible
from spirula.opt.float_constants import float_sum, has_exact_reciprocal, is_float, negated, product, reciprocal

if TYPE_CHECKING:
    from spirula.opt.builder import Builder
'''
OPERANDS = ("first", "second", "third")
CONSTANTS, VALUES = "cd", "xyzw"


def parse(text):
    return ast.parse(text, mode="eval").body


def is_operation(term):
    return isinstance(term, ast.Call) and hasattr(op, term.func.id)


def is_constant(term):
    return not is_operation(term) and not (isinstance(term, ast.Name) and term.id in VALUES)


def orders(term):
    """Each way to write the pattern, as (term, operands)."""
    if not is_operation(term):
        return [(term, ())]
    found = [(term, operands) for operands in itertools.product(*map(orders, term.args))]
    is_free = COMMUTATIVE[getattr(op, term.func.id)] and not is_constant(term.args[1])
    if is_free and ast.unparse(term.args[0]) != ast.unparse(term.args[1]):
        found += [(term, operands[::-1]) for _, operands in found]
    return found


def match(shape, path, tests, bound):
    term, operands = shape
    text = ast.unparse(term)
    if is_operation(term):
        tests.append(f"{path}.op == op.{term.func.id}")
        # A decoration may change what an operation means.
        tests.append(f"builder.is_plain({path})")
        bound.setdefault(text, path)
        for index, operand in enumerate(operands):
            match(operand, f"{path}.args[{index}]", tests, bound)
    elif text in bound:
        tests.append(f"{path}.bits == {bound[text]}" if text in CONSTANTS else f"{path} is {bound[text]}")
    elif isinstance(term, ast.Name):
        bound[text] = f"{path}.bits" if text in CONSTANTS else path
        if text in CONSTANTS:
            tests.append(f"{path}.bits >= 0")
    else:
        value = ast.literal_eval(term)
        if isinstance(value, float):
            tests.append(f"is_float({path}, {value})")
        else:
            tests.append(f"{path}.bits == {f'{path}.type.mask' if value == -1 else int(value)}")
            tests += [f"{path}.type.width == 1"] * isinstance(value, bool)


def substitute(text, bound):
    text = re.sub(r"is_sole_use\((\w+\([^()]*\))\)", lambda found: f"builder.is_sole_use({bound[found[1]]})", text)
    names = {**bound, "width": "first.type.width", "mask": "first.type.mask"}
    return re.sub(r"(?<![\w.])([cdxyzw]|width|mask)\b", lambda found: names[found[1]], text)


def build(term, type, bound, must_be_typed):
    """The code that makes a result. An integer operand may differ in signedness unless `must_be_typed`."""
    text = ast.unparse(term)
    if is_operation(term):
        name = term.func.id
        inner = "first.type" if re.fullmatch(r"I(Not)?Equal", name) else type
        operands = [
            build(arg, inner, bound, SAME_TYPED[getattr(op, name)] and (name != "Select" or index > 0))
            for index, arg in enumerate(term.args)
        ]
        return f"builder.derive(op.{name}, {type}, [{', '.join(operands)}])"
    if not is_constant(term):
        return f"builder.cast({bound[text]}, {type})" if must_be_typed else bound[text]
    if isinstance(term, ast.Constant) and isinstance(term.value, float):
        return f"builder.module.constant({type}, bits_of({text}, {type}.width))"
    return f"builder.module.constant({type}, {substitute(text, bound).replace('True', '1').replace('False', '0')})"


def statements(rule):
    for _, operands in orders(parse(rule.pattern)):
        tests, bound = [], {}
        for name, operand in zip(OPERANDS, operands, strict=False):
            match(operand, name, tests, bound)
        needs = " | ".join(f"options.{name}" for name in rule.needs.split(" | "))
        tests.append(f"allowed & ({needs}) == {needs}")
        tests += [f"({substitute(rule.when, bound)})"] * bool(rule.when)
        result = build(parse(rule.result), "type", bound, True)
        yield f"    if {' and '.join(tests)}:\n        return {result}\n"


def dispatch(names, indent):
    """A binary search on the opcode."""
    pad = " " * indent
    if len(names) > 3:
        middle = len(names) // 2
        halves = dispatch(names[:middle], indent + 4) + dispatch(names[middle:], indent)
        return f"{pad}if opcode < op.{names[middle]}:\n{halves}"
    tests = [f"{pad}if opcode == op.{name}:\n{pad}    return _{name}(builder, type, args, allowed)\n" for name in names]
    return "".join(tests) + f"{pad}return None\n"


def source():
    by_root = {}
    for rule in RULES:
        by_root.setdefault(parse(rule.pattern).func.id, []).append(rule)
    signature = "builder: Builder, {}type: Type, args: list[Node], allowed: int) -> Node | None:\n"
    text = f"{HEADER}\n\ndef apply_rules({signature.format('opcode: int, ')}"
    text += dispatch(sorted(by_root, key=lambda name: getattr(op, name)), 4)
    for name, rules in by_root.items():
        text += f"\n\ndef _{name}({signature.format('')}"
        arity = len(parse(rules[0].pattern).args)
        text += "".join(f"    {OPERANDS[index]} = args[{index}]\n" for index in range(arity))
        for rule in rules:
            text += f"    # {rule.pattern} -> {rule.result}\n" + "".join(dict.fromkeys(statements(rule)))
        text += "    return None\n"
    return text


if __name__ == "__main__":
    OUTPUT.write_text(source(), encoding="utf-8")
