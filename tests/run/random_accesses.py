"""Seeded shaders that load and store in many patterns across lanes, which is what the native back end analyses."""

import math
import random

import numpy as np

from tests.run.shaders import glsl_kernel

GROUP_SIZES = [(64, 1, 1), (16, 4, 1), (8, 8, 1), (4, 4, 4), (5, 3, 2), (32, 2, 1), (1, 16, 1), (48, 1, 1), (2, 1, 9)]
# Each type, with the scalar that a value of it is made from and read as.
TYPES = {
    "uint8_t": "uint8_t",
    "uint16_t": "uint16_t",
    "uint": "uint",
    "uint64_t": "uint64_t",
    "u8vec3": "uint8_t",
    "u8vec4": "uint8_t",
    "u16vec2": "uint16_t",
    "uvec2": "uint",
    "uvec3": "uint",
    "uvec4": "uint",
}
POSITIONS = "g.x g.x g.y g.z l.x l.x l.y own own gl_WorkGroupID.x k n".split()
# None of these can make a number much larger.
STEPS = (
    "{} + {}; {} + {}; {} + #; {} * #; {} / #; {} % #; {} >> ^; {} << ^; {} & #; {} ^ #; {} | #; {} ^ {}; {} * n".split(
        ";"
    )
)
STEPS += ["min({}, #)", "uint(uint8_t({} + 250u))", "uint(int(int8_t({} + 120u)) + 128)", "4096u - {} % 4096u"]
LENGTH, SHARED_LENGTH = 1 << 14, 256


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.size, self.groups = self.pick(GROUP_SIZES), (self.pick([1, 3]), self.pick([1, 2, 4]), 1)
        self.types = {name: self.pick(list(TYPES)) for name in ("x", "y", "board", "mine")}

    def number(self, depth):
        if depth == 0:
            return self.pick(POSITIONS)
        step = self.pick(STEPS).replace("#", f"{self.pick([1, 2, 3, 4, 7, 8, 15, 16, 24, 32])}u")
        step = step.replace("> ^", f"> {self.pick('1234')}u").replace("< ^", f"< {self.pick('123')}u")
        return f"({step.format(self.number(depth - 1), self.number(self.random.randrange(depth)))})"

    def index(self, length):
        depth = self.random.randrange(4)
        return self.number(depth) + ("" if length == LENGTH and depth < 2 else f" % {length}u")

    def load(self, name, length):
        part = self.pick([".x", ".y"]) if "vec" in self.types[name] else ""
        whole = f"{name}[{self.index(length)}]"
        return f"sum = sum * 3u + uint({self.pick([whole, f'({whole} + {self.value(name)})'])}{part});"

    def value(self, name):
        return f"{self.types[name]}({TYPES[self.types[name]]}(sum + k))"

    def guarded(self, statement):
        bound = self.pick([f"{self.pick([1, 4, 8, 13, 16, 32])}u", self.number(0)])
        start, end, step = self.pick(["0u", "l.x"]), self.pick(["3u", "n", "n + l.y"]), self.pick("124")
        loop = f"for (uint k = {start}; k < {end}; k += {step}u)"
        return (
            self.pick(["", "", f"if ({self.number(self.pick([0, 1]))} {self.pick(['<', '>=', '!='])} {bound})", loop])
            + statement
        )

    def source(self):
        size = ", ".join(f"local_size_{axis} = {length}" for axis, length in zip("xyz", self.size, strict=True))
        lines = [self.guarded(self.load("x", LENGTH)) for _ in range(3)]
        if self.random.randrange(2):
            fill = f"for (uint k = own; k < {SHARED_LENGTH}u; k += {math.prod(self.size)}u)"
            fill += f" board[k] = {self.value('board')};"
            lines += [fill, "barrier();", *[self.guarded(self.load("board", SHARED_LENGTH)) for _ in range(2)]]
        if self.random.randrange(3) == 0:
            lines += [f"{self.types['mine']} mine[5]; for (uint k = 0u; k < 5u; k++) mine[k] = {self.value('mine')};"]
            lines += [self.guarded(f"mine[{self.index(5)}] = {self.value('mine')};"), self.load("mine", 5)]
        # No two invocations store to the same place.
        place = self.pick(["g.x + all.x * (g.y + all.y * g.z)", "g.y + all.y * (g.x + all.x * g.z)"])
        place = self.pick(
            ["{}", "({}) * 2u + 1u", "({}) ^ 5u", "9000u - ({})", "({}) + n", "({}) * 3u + k % 3u"]
        ).format(place)
        lines.append(self.guarded(f"y[{place}] = {self.value('y')};"))
        return f"""layout({size}) in;
            layout(binding = 0, scalar) readonly buffer X {{ {self.types["x"]} x[]; }};
            layout(binding = 1, scalar) buffer Y {{ {self.types["y"]} y[]; }};
            layout(push_constant) uniform Pushed {{ uint n; }};
            shared {self.types["board"]} board[{SHARED_LENGTH}];
            void main() {{
                uvec3 g = gl_GlobalInvocationID, l = gl_LocalInvocationID, all = gl_NumWorkGroups * gl_WorkGroupSize;
                uint own = gl_LocalInvocationIndex, sum = own, k = 1u;
                {" ".join(lines)}
            }}"""


def agrees(seed):
    """Whether the native back end gives the interpreter's result."""
    generator = Generator(seed)
    kernel, x = glsl_kernel(generator.source()), np.random.default_rng(seed).integers(0, 256, 16 * LENGTH, "u1")
    n, results = generator.pick([1, 4, 5]), {device: np.zeros_like(x) for device in ("interpreter", "cpu")}
    for device, y in results.items():
        kernel(x, y, n, groups=generator.groups, device=device)
    return np.array_equal(*results.values())
