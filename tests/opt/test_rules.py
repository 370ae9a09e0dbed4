"""Every rule is tested by evaluating both sides, on edge-case and random operands."""

import ast
import math
import random
import re

import pytest

from scripts import generate_rules
from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import evaluate, scalars_of, value_of
from spirula.ir.floats import bits_of, float_of
from spirula.ir.generated_enums import Capability
from spirula.ir.module import Module
from spirula.ir.nodes import Region
from spirula.opt import bits, options
from spirula.opt.builder import Builder
from spirula.opt.rules import RULES

FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 3.0, -4.0, 0.1, 1e-40, 3e38, 1e-7, math.inf, -math.inf, math.nan]
ORDINARY_FLOATS = [1.0, -1.0, 0.5, 3.0, -4.0, 7.0]
SHAPES, INPUTS = 25, 12
TRIES = 20_000


def test_the_generated_code_is_current():
    assert generate_rules.OUTPUT.read_text() == generate_rules.source()


def compiled(rule):
    names = {}
    arity = len(generate_rules.parse(rule.pattern).args)
    operands = ", ".join(generate_rules.OPERANDS[:arity])
    body = "".join(generate_rules.statements(rule))
    exec(f"{generate_rules.HEADER}\ndef apply(builder, type, allowed, {operands}):\n{body}", names)
    return names["apply"]


class Instance:
    """The pattern with random types and constants, and with variables of which random bits are known."""

    def __init__(self, choose, module, is_loose):
        self.choose, self.module, self.is_loose = choose, module, is_loose
        region = Region(None)
        region.is_open = True
        self.builder = Builder(module, options.ALGEBRA | options.REGROUP, region)
        self.integer = module.integer(choose.choice([8, 8, 16, 32, 64]))
        self.names = {}

    def number(self, type):
        choose = self.choose
        if type.scalar.op == op.TypeFloat:
            return bits_of(choose.choice(ORDINARY_FLOATS if self.is_loose else FLOATS), type.width)
        power = 1 << choose.randrange(min(type.width, choose.choice([3, 64])))
        return choose.choice([0, 1, 2, 3, power, power, power - 1, -power, -1, choose.getrandbits(64)]) & type.mask

    def natural_type(self, term):
        text, module = ast.unparse(term), self.module
        name = term.func.id
        if re.search("Logical(And|Or|Not|Equal)|Equal|Than", name) or (
            name == "Select" and re.search(r", (True|False)|Select\(x, (x, y|y, x)\)", text)
        ):
            return module.boolean
        if name == "VectorTimesScalar":
            return module.vector(module.floating(), 2)
        if name == "MatrixTimesScalar":
            return module.type(op.TypeMatrix, [module.vector(module.floating(), 2)], (2,))
        return module.floating(self.choose.choice([16, 32, 64])) if re.match("F|GlslF", name) else self.integer

    def operand_types(self, name, type):
        if name == "Select":
            return [self.module.boolean, type, type]
        if name.endswith("Convert"):
            widths = [width for width in (8, 16, 32, 64)[name == "FConvert" :] if width != type.width]
            return [(self.module.floating if name == "FConvert" else self.module.integer)(self.choose.choice(widths))]
        if type.op == op.TypeBool and not name.startswith("Logical"):
            return [self.module.floating() if name[0] == "F" else self.integer] * 2
        return [type, type.scalar, type]

    def build(self, term, type):
        builder, module, text = self.builder, self.module, ast.unparse(term)
        if generate_rules.is_operation(term):
            args = list(map(self.build, term.args, self.operand_types(term.func.id, type)))
            return builder.number(getattr(op, term.func.id), type, args, (), ())
        if not isinstance(term, ast.Name):
            value = ast.literal_eval(term)
            return module.constant(type, bits_of(value, type.width) if isinstance(value, float) else int(value))
        if text not in self.names:
            node = module.constant(type, self.number(type)) if text in "cd" else builder.region.add_parameter(type)
            for opcode in (op.BitwiseAnd, op.BitwiseOr) if type.op == op.TypeInt and text not in "cd" else ():
                if self.choose.random() < 0.4:
                    node = builder.number(opcode, type, [node, module.constant(type, self.number(type))], (), ())
            self.names[text] = node
        return self.names[text]

    def random_value(self, type):
        return tuple(self.random_value(type.element) for _ in range(type.count)) if type.count else self.number(type)


def run(node, inputs):
    if node in inputs or node.region is None:
        return inputs[node] if node in inputs else value_of(node)
    operands = [run(arg, inputs) for arg in node.args]
    if None in operands:
        return None
    value = evaluate(node.op, node.type, [arg.type for arg in node.args], operands, node.literals)
    if value is not None and node.type.op == op.TypeInt:
        assert value & ~bits.possible(node) == 0 and bits.ones(node) & ~value == 0 and value <= bits.highest(node)
    return value


def agree(type, one, other, is_loose):
    if type.scalar.op != op.TypeFloat or other is None:
        return one == other
    pairs = zip(*([float_of(lane, type.width) for lane in scalars_of(side)] for side in (one, other)), strict=True)
    return all(math.isclose(a, b, rel_tol=0.01) if is_loose else repr(a) == repr(b) for a, b in pairs)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule.pattern} -> {rule.result}")
def test_both_sides_agree(rule):
    choose, apply, term = random.Random(rule.pattern), compiled(rule), generate_rules.parse(rule.pattern)
    module, fired = Module(), 0
    module.capabilities = [Capability.Shader, Capability.Int8, Capability.Int16, Capability.Float16]
    is_loose = rule.needs.count("|") > 1
    for _ in range(TRIES):
        instance = Instance(choose, module, is_loose)
        type = instance.natural_type(term)
        args = list(map(instance.build, term.args, instance.operand_types(term.func.id, type)))
        right = apply(instance.builder, type, -1, *args)
        if right is None:
            continue
        left = instance.builder.number(getattr(op, term.func.id), type, args, (), ())
        assert right.type is type
        for _ in range(INPUTS):
            inputs = {one: instance.random_value(one.type) for one in instance.builder.region.parameters}
            expected = run(left, inputs)
            assert expected is None or agree(type, expected, run(right, inputs), is_loose)
        fired += 1
        if fired == SHAPES:
            break
    assert fired
