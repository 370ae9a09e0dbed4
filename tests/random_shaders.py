"""Seeded random GLSL compute shaders with no undefined behaviour and no races.

Every device must give the same answer. So floats are either `precise`, or small multiples of a quarter in
expressions that are exact in any order, and they are kept far from infinities and denormals.
"""

import random
import re
import subprocess
from dataclasses import dataclass

import numpy as np

import spirula
from tests.corpus import validation_errors
from tests.support import need_tool

GROUPS = 2
SUBGROUP_SIZE = 8
# Each invocation owns this many words of the outputs.
WORDS, REALS = 16, 4

PRELUDE = """#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = {size}) in;
layout(constant_id = 0) const uint CHOSEN = {chosen}u;
layout(constant_id = 1) const bool SWITCHED = {switched};
struct Inner {{ int count; uvec2 pair; }};
struct Outer {{ uint key; Inner inner; uint list[3]; float weight; }};
layout(binding = 0) readonly buffer Numbers {{ uint numbers[]; }};
layout(binding = 1) readonly buffer Floats {{ float floats[]; }};
layout(binding = 2) buffer Words {{ uint words[]; }};
layout(binding = 2) buffer Pairs {{ uvec2 pairs[]; }};
layout(binding = 3) buffer Again {{ int again[]; }};
layout(binding = 4) buffer Reals {{ float reals[]; }};
layout(binding = 5) buffer Totals {{ uint totals[4]; }};
layout(binding = 6) uniform Settings {{ uint first; uvec4 four; uint last; }} settings;
layout(push_constant) uniform Pushed {{ uint small; int signed_; float scale; uint large; }} pushed;
shared uint board[{size}];
shared uint tally;
const uint TABLE[5] = uint[](3u, 1u, 4u, 1u, 4294967295u);
uint own, digest = 1u, spare[4] = uint[](9u, 8u, 7u, 6u);
float tame(float x) {{ {tame} }}
"""
TAME_PRECISE = "if (abs(x) < 0.001) return 0.0; return clamp(x, -64.0, 64.0);"
TAME_EXACT = "return floor(clamp(x, -16.0, 16.0) * 4.0) * 0.25;"

# The parts of each composite type. "#" stands for an index.
PARTS = {
    "uvec2": [(".x", "uint"), (".y", "uint"), ("[#2]", "uint"), (".yx", "uvec2")],
    "uvec4": [(".x", "uint"), (".w", "uint"), ("[#4]", "uint"), (".zy", "uvec2"), (".xy", "uvec2")],
    "vec2": [(".x", "float"), ("[#2]", "float")],
    "uint[3]": [("[#3]", "uint")],
    "uint[4]": [("[#4]", "uint")],
    "Inner": [(".count", "int"), (".pair", "uvec2")],
    "Outer": [(".key", "uint"), (".inner", "Inner"), (".list", "uint[3]"), (".weight", "float")],
    "Inner[2]": [("[#2]", "Inner")],
}
MEMBERS = {
    "uvec2": ["uint"] * 2,
    "uvec4": ["uvec2", "uint", "uint"],
    "vec2": ["float"] * 2,
    "uint[3]": ["uint"] * 3,
    "uint[4]": ["uint"] * 4,
    "Inner": ["int", "uvec2"],
    "Outer": ["uint", "Inner", "uint[3]", "float"],
    "Inner[2]": ["Inner"] * 2,
}
TYPES = ["uint"] * 5 + ["int"] * 3 + ["bool", "float", "float", *PARTS]

# Expressions by type. A type's name after "$" is an operand, and "@" one that is a literal.
FORMS = {
    "uint": """($uint + $uint); ($uint + @uint); ($uint - $uint); ($uint * $uint); ($uint * @uint); ($uint & $uint);
        ($uint & @uint); ($uint | $uint); ($uint ^ $uint); (~$uint); (-$uint); ($uint / ($uint | 1u)); ($uint / 8u);
        ($uint % max($uint, 1u)); ($uint % 4u); ($uint / 3u); ($uint % 7u); ($uint << ($uint & 31u));
        ($uint >> ($uint % 32u)); ($uint << @shift); ($uint >> @shift); min($uint, $uint); max($uint, @uint);
        clamp($uint, 2u, 90u); uint($int); uint($bool); ($bool ? $uint : $uint); mix($uint, $uint, $bool);
        uint(bitCount($uint)); bitfieldExtract($uint, 3, 9); bitfieldInsert($uint, $uint, 4, 8);
        bitfieldReverse($uint); $uvec2.y; $uvec4[own + $uint & 3u]; numbers[$uint & 63u]; TABLE[(own + $uint) % 5u];
        uint(uint8_t($uint) + uint8_t($uint)); uint(uint16_t($uint) * uint16_t($uint));
        uint((uint64_t($uint) * uint64_t($uint)) >> 27); uint(abs($float) * 4.0);
        packHalf2x16(vec2(1.0, floor(abs($float))))""",
    "int": """($int + $int); ($int - @int); ($int * $int); (-$int); ($int / int($uint % 9u + 1u)); ($int / 4);
        (($int & 65535) % int($uint % 9u + 1u)); ($int >> ($int & 31)); ($int >> @shift); ($int & $int); abs($int >> 1);
        sign($int); min($int, $int); max($int, @int); clamp($int, -5, 40); int($uint); ($bool ? $int : $int);
        int($float * 4.0); findMSB($int); findLSB($uint); bitfieldExtract($int, 2, 7); int(int8_t($int));
        int((int64_t($int) * int64_t($int)) >> 32)""",
    "bool": """($uint < $uint); ($uint >= @uint); ($uint == $uint); ($uint != @uint); (($uint & 1u) == 0u);
        (($uint & 7u) > 2u); ($int < $int); ($int <= @int); ($int > $int); ($float < $float); ($float >= $float);
        ($float != $float); (!$bool); ($bool && $bool); ($bool || $bool); ($bool != $bool);
        any(lessThan($uvec2, $uvec2)); all(notEqual($uvec4, $uvec4))""",
    "uvec2": """($uvec2 + $uvec2); ($uvec2 * $uint); ($uvec2 ^ $uvec2); $uvec4.wx; ($uvec2 >> @shift);
        mix($uvec2, $uvec2, lessThan($uvec2, $uvec2))""",
    "uvec4": "($uvec4 - $uvec4); ($uvec4 & $uint); min($uvec4, $uvec4); $uvec2.xyyx; uvec4($uint); $uvec4.wzyx",
}
# Float arithmetic. "$real" is more of it, and "$float" a tame value.
EXACT_FORMS = """($real + $real); ($real - $real); ($float * $float); (-$real); abs($real); floor($real);
    min($real, $real); max($real, @float); ($real / 2.0); ($bool ? $real : $real); float($int & 15);
    ($vec2 * $float + $vec2).y; dot($vec2, $vec2); (mat2($vec2, $vec2) * $vec2).x; step($real, $real)"""
PRECISE_FORMS = """($real + $real); ($real - $real); ($real * $real); ($real * @float); ($real + @float); (-$real);
    abs($real); floor($real); min($real, $real); ($real / 4.0); ($bool ? $real : $real); float($int >> 20);
    ($vec2 * $float - $vec2).y; sqrt(abs($real)); ($real * 0.3); ($real + 0.1); trunc($real)"""
LITERALS = {
    "uint": "0u 1u 1u 2u 3u 4u 5u 7u 8u 16u 31u 100u 255u 65536u 2147483648u 4294967295u 2654435761u",
    "int": "0 1 (-1) 2 3 (-4) 7 8 100 (-128) 2147483647 (-2147483647-1)",
    "float": "0.0 1.0 (-1.0) 2.0 0.5 (-0.25) 3.0 7.75",
    "bool": "true false",
    "shift": "0u 1u 2u 3u 8u 16u 24u 31u",
}
INPUTS = {
    "uint": """gl_LocalInvocationID.x gl_GlobalInvocationID.x gl_WorkGroupID.x pushed.small pushed.large CHOSEN
        settings.last settings.four.z numbers[own/16u&63u] numbers[3] digest""",
    "int": "pushed.signed_ int(numbers[gl_LocalInvocationIndex+5u])",
    "float": "pushed.scale floats[gl_LocalInvocationIndex] floats[2]",
    "bool": "SWITCHED",
    "uvec4": "settings.four",
}
MEMORY = {"uint": ["words[own + #16]", "spare[#4]"], "int": ["again[own + #16]"], "uvec2": ["pairs[own / 2u + #8]"]}
SUBGROUP_FORMS = """subgroupAdd($uint); subgroupMax($uint); subgroupExclusiveAdd($uint); subgroupBallot($bool).x;
    subgroupBroadcastFirst($uint); uint(subgroupAny($bool)); uint(subgroupInclusiveMin($int))"""


@dataclass(frozen=True)
class Function:
    name: str
    returns: str
    # Each is a qualifier and a type.
    parameters: list
    cost: int


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.size = self.pick([1, 4, 8, 8, 16, 24, 40])
        self.is_precise = self.chance(0.5)
        self.functions, self.variables, self.lines = [], [], []
        self.names = 0
        # A rough count of the statements that the current function runs, and of how often the current one does.
        self.cost, self.trips = 0, 1
        self.returns, self.jumps = None, ()

    def chance(self, share):
        return self.random.random() < share

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def fill(self, form, depth):
        """Replace the operands and indices of a form, from left to right."""

        def operand(match):
            mark, word = match.groups()
            if mark == "#":
                is_fixed = self.chance(0.55)
                return f"{self.random.randrange(int(word))}u" if is_fixed else f"{self.value('uint', 0)} % {word}u"
            return self.pick(LITERALS[word].split()) if mark == "@" else self.value(word, depth - 1)

        return re.sub(r"([$@#])(\w+)", operand, form.strip())

    def place(self, type, is_written):
        """A variable or a part of one."""
        found = [(name, kind) for name, kind, is_free in self.variables if is_free or not is_written]
        for name, kind in found:
            if name[-2:] not in ("yx", "zy", "xy"):
                found += [(name + step, part) for step, part in PARTS.get(kind, ())]
        names = [name for name, kind in found if kind == type]
        whole = [name for name in names if name.isalnum()]
        if type in MEMORY and (not names or self.chance(0.2)):
            names = MEMORY[type]
        elif whole and self.chance(0.5):
            names = whole[-4:]
        return self.fill(self.pick(names), 0) if names else None

    def value(self, type, depth):
        if type == "real":
            forms = PRECISE_FORMS if self.is_precise else EXACT_FORMS
            return self.fill(self.pick(forms.split(";")), depth) if depth > 0 else self.value("float", 0)
        if depth > 0 and self.chance(0.15) and (call := self.call(type, depth)):
            return call
        if depth > 0 and type in FORMS and self.chance(0.85):
            return self.fill(self.pick(FORMS[type].split(";")), depth)
        if depth > -2 and self.chance(0.7) and (place := self.place_within(type, depth)):
            return place
        if type in INPUTS and self.chance(0.65):
            return self.pick(INPUTS[type].split())
        if type in LITERALS:
            return self.pick(LITERALS[type].split())
        return f"{type}({', '.join(self.value(member, min(depth, 1) - 1) for member in MEMBERS[type])})"

    def place_within(self, type, depth):
        """Indices hold places too, so their nesting is cut off at random."""
        return self.place(type, is_written=False) if depth >= 0 or self.chance(0.8) else None

    def call(self, type, depth):
        affordable = [one for one in self.functions if type in (None, one.returns) and one.cost * self.trips < 120]
        if not affordable or self.cost > 300:
            return None
        function = self.pick(affordable)
        arguments = [
            self.place(kind, is_written=True) if qualifier else self.value(kind, depth - 1)
            for qualifier, kind in function.parameters
        ]
        self.cost += function.cost * self.trips
        return None if None in arguments else f"{function.name}({', '.join(arguments)})"

    def emit(self, line):
        self.lines.append(line)

    def declare(self, type, value, is_free=True):
        name = self.fresh("v")
        self.emit(f"{type} {name} = {value};")
        self.variables.append((name, type, is_free))

    def block(self, depth, count=None, visible=()):
        outer = self.variables
        self.variables = [*outer, *visible]
        for _ in range(count or self.random.randint(1, 3)):
            self.statement(depth)
        self.variables = outer

    def statement(self, depth):
        self.cost += self.trips
        simple = [self.assign] * 5 + [self.declaration] * 2 + [self.arithmetic, self.observe, self.procedure]
        nested = [self.selection] * 3 + [self.loop] * 2 + [self.switch, self.jump, self.jump]
        self.pick(simple + nested if depth > 0 and self.cost < 300 else [*simple, self.jump])(depth - 1)

    def declaration(self, _):
        type = self.pick(TYPES)
        self.declare(type, self.value(type, 2))

    def assign(self, _):
        type = self.pick(TYPES)
        operator = self.pick(["=", "=", "+=", "^=", "-="]) if type in FORMS and type != "bool" else "="
        if place := self.place(type, is_written=True):
            self.emit(f"{place} {operator} {self.value(type, self.pick([1, 2, 2, 3]))};")

    def arithmetic(self, _):
        target = self.place("float", is_written=True) or self.fill("reals[own / 4u + #4]", 0)
        self.emit(f"{{ {'precise ' * self.is_precise}float raw = {self.value('real', self.pick([1, 2, 3]))};")
        self.emit(f"{target} = tame(raw); {self.fill('reals[own / 4u + #4]', 0)} = raw; }}")

    def observe(self, _):
        forms = ["digest = digest * 31u + $uint;"] * 3 + [
            "atomicAdd(totals[0], $uint);",
            "atomicMax(totals[1], $uint);",
        ]
        self.emit(self.fill(self.pick(forms), 2))

    def procedure(self, depth):
        call = self.call(None, 2)
        self.emit(f"{call};") if call else self.assign(depth)

    def jump(self, depth):
        choices = [*self.jumps, *self.jumps]
        if self.returns:
            choices.append("return" if self.returns == "void" else f"return {self.value(self.returns, 1)}")
        if not choices:
            return self.assign(depth)
        self.emit(f"if ({self.value('bool', 2)}) {{")
        if self.chance(0.4):
            self.assign(0)
        self.emit(f"{self.pick(choices)}; }}")

    def selection(self, depth):
        self.emit(f"{self.pick(['', '', '', '[[flatten]] ', '[[branch]] '])}if ({self.value('bool', 2)}) {{")
        self.block(depth)
        if self.chance(0.5):
            self.emit("} else {")
            self.block(depth)
        if self.jumps and self.chance(0.1):
            self.emit(f"{self.pick(self.jumps)};")
        self.emit("}")

    def loop(self, depth):
        counter, most = self.fresh("i"), self.random.randint(1, 4)
        bound = self.pick([f"{most}u", f"{most}u", f"({self.value('uint', 1)} % {most + 1}u)", "(CHOSEN & 3u)"])
        hint = self.pick(["", "", "[[unroll]] ", "[[unroll]] ", "[[dont_unroll]] "])
        # The bound may change on the way, but never passes `most`.
        start, end = self.pick(
            [
                (f"{hint}for (uint {counter} = 0u; {counter} < {bound}; {counter}++) {{", "}"),
                (f"{hint}for (uint {counter} = 0u; {counter} < {bound}; {counter}++) {{", "}"),
                (f"{hint}for (uint {counter} = {2 * most}u; {counter} != 0u; {counter} -= 2u, digest += 3u) {{", "}"),
                (f"{{ uint {counter} = 0u; {hint}do {{", f"}} while (++{counter} < {bound}); }}"),
                (f"{{ uint {counter} = 0u; while (true) {{ if ({counter}++ >= {bound}) break;", "} }"),
            ]
        )
        outer = self.trips, self.jumps
        self.trips, self.jumps = self.trips * most, ("break", "continue")
        self.emit(start)
        self.block(depth, visible=[(counter, "uint", False)])
        self.emit(end)
        self.trips, self.jumps = outer

    def switch(self, depth):
        labels = [f"case {number}u:" for number in self.random.sample(range(5), self.random.randint(1, 4))]
        if self.chance(0.7):
            labels.insert(self.random.randint(0, len(labels)), "default:")
        self.emit(f"switch ({self.value('uint', 2)} % 6u) {{")
        outer, self.jumps = self.jumps, tuple(sorted({"break", *self.jumps}))
        for label in labels:
            self.emit(label)
            if label is labels[-1] or self.chance(0.85):
                self.emit("{")
                self.block(depth, self.random.randint(1, 2))
                self.emit("break; }" if self.chance(0.6) else "}")
        self.jumps = outer
        self.emit("}")

    def function(self):
        name, returns = self.fresh("f"), self.pick(["void", "uint", "uint", "int", "bool", *TYPES])
        parameters = [(self.pick(["", "", "inout "]), self.pick(TYPES)) for _ in range(self.random.randint(0, 3))]
        self.variables = [(self.fresh("p"), type, True) for _, type in parameters]
        declared = [
            f"{qualifier}{type} {one[0]}" for (qualifier, type), one in zip(parameters, self.variables, strict=True)
        ]
        self.emit(f"{returns} {name}({', '.join(declared)}) {{")
        self.cost, self.returns = 1, returns
        for _ in range(self.random.randint(1, 4)):
            self.statement(2)
        self.emit("}" if returns == "void" else f"return {self.value(returns, 2)}; }}")
        self.functions.append(Function(name, returns, parameters, self.cost))

    def cooperate(self):
        """Only where every invocation of the workgroup comes."""
        kind = self.random.randrange(4)
        if kind == 0:
            form = self.pick(SUBGROUP_FORMS.split(";"))
            self.emit(self.fill(f"if ($bool || {str(self.chance(0.5)).lower()}) digest += {form};", 1))
        elif kind == 1:
            self.emit(
                self.fill("if (gl_LocalInvocationIndex == 0u) tally = 5u;\nbarrier(); atomicXor(tally, $uint);", 2)
            )
            self.emit("barrier(); digest ^= tally; barrier();")
        else:
            self.emit("for (uint turn = 0u; turn < pushed.small % 3u; turn++) {" if kind == 2 else "{")
            self.emit(self.fill("board[gl_LocalInvocationIndex] = $uint; barrier();", 2))
            self.emit(self.fill(f"digest += board[$uint % {self.size}u]; barrier(); }}", 2))

    def shader(self):
        tame = TAME_PRECISE if self.is_precise else TAME_EXACT
        switched = self.pick(["true", "false"])
        self.emit(PRELUDE.format(size=self.size, chosen=self.random.randrange(9), switched=switched, tame=tame))
        for _ in range(self.random.randint(0, 3)):
            self.function()
        self.emit(f"void main() {{\nown = gl_GlobalInvocationID.x * {WORDS}u;")
        self.variables, self.cost, self.returns = [], 0, None
        for type in ("uint", "int", "float", self.pick(TYPES), self.pick(TYPES)):
            self.declare(type, self.value(type, 1))
        for _ in range(self.random.randint(2, 5)):
            self.cooperate() if self.chance(0.25) else self.statement(3)
        self.emit("words[own + 15u] += digest;")
        self.returns = "void"
        for _ in range(self.random.randint(1, 3)):
            self.statement(3)
        self.emit_results()
        return "\n".join(self.lines) + "\nwords[own] ^= digest;\n}\n"

    def emit_results(self):
        pending = [(name, type) for name, type, _ in self.variables if self.chance(0.8)]
        for name, type in pending:
            if type in PARTS:
                step, part = self.pick(PARTS[type])
                pending.append((name + self.fill(step, 0), part))
            else:
                self.emit(f"digest = digest * 33u + uint({f'int({name} * 4.0)' if type == 'float' else name});")


def compile_glsl(source, *flags):
    command = [need_tool("glslc"), "-fshader-stage=compute", "--target-env=vulkan1.2", *flags, "-", "-o", "-"]
    result = subprocess.run(command, input=source.encode(), capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def random_glsl(seed):
    return Generator(seed).shader()


def random_shader(seed):
    return compile_glsl(random_glsl(seed))


def run_random(kernel, device, seed=0):
    """Run one of these shaders on ordinary inputs. Returns its integer outputs and its floats."""
    generator = np.random.default_rng(seed)
    count = GROUPS * kernel.interface.workgroup_size[0]

    def integers(length):
        return generator.integers(0, generator.choice([8, 300, 1 << 32], length), dtype=np.uint32)

    def floats(length):
        return (generator.integers(-64, 65, length) / 4).astype(np.float32)

    words, reals, totals = integers(count * WORDS), floats(count * REALS), integers(4)
    buffers = [integers(64), floats(64), words, words, reals, totals, integers(12)]
    pushed = np.concatenate([integers(1) % 8, integers(1) - 3, floats(1).view(np.uint32), integers(1)])
    bindings = {number: array.view(np.uint8) for number, array in enumerate(buffers)}
    kernel(groups=GROUPS, device=device, bindings=bindings, push=pushed.tobytes(), subgroup=SUBGROUP_SIZE)
    return np.concatenate([words, totals]), reals


def same_results(first, second):
    """Devices need not keep the sign of a zero."""
    return all(np.array_equal(one, other) for one, other in zip(first, second, strict=True))


def disagreements(seed, recipes=("-O", "-Os"), devices=("interpreter", "vulkan")):
    """Which versions of a shader are invalid, or do on some device what the input does not on the first."""
    modules = {"input": random_shader(seed)}
    modules |= {recipe: spirula.optimize(modules["input"], *recipe.split()) for recipe in recipes}
    problems, expected = [], None
    for name, data in modules.items():
        if name != "input" and (errors := validation_errors(data, "vulkan1.2")):
            problems.append(f"{name} is invalid: {errors}")
            continue
        kernel = spirula.kernel(data)
        for device in devices:
            results = [array for inputs in range(2) for array in run_random(kernel, device, 2 * seed + inputs)]
            expected = expected or results
            if not same_results(expected, results):
                problems.append(f"{name} differs on {device}")
    return problems
