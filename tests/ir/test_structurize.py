"""Random control-flow graphs, irreducible ones included, must become valid SPIR-V that walks the same path."""

import os
import random

import numpy
import pytest

import spirula
from spirula.ir.dominators import immediate_dominators, reverse_postorder
from tests.corpus import validation_errors

COUNT = int(os.environ.get("SPIRULA_RANDOM_GRAPHS", "40"))
FUEL = 40
MASK = 0xFFFFFFFF
HEAD = """OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1 OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 0
%void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
%block = OpTypeStruct %uint %whole = OpTypePointer Uniform %block %part = OpTypePointer Uniform %uint
%data = OpVariable %whole Uniform %big = OpConstant %uint 2654435761
{constants}
%main = OpFunction %void None %signature %start = OpLabel %at = OpAccessChain %part %data %k0
%seed = OpLoad %uint %at OpBranch %b0
"""


class Graph:
    """Each block hashes the state with the value of a dominator, and the hash picks where to go. Fuel ends it."""

    def __init__(self, seed):
        choose = random.Random(seed)
        count = choose.randint(2, 14)
        self.last = count
        self.targets = []
        for block in range(count):
            near = [choose.randint(block + 1, min(block + 3, count)) for _ in range(choose.choice([1, 1, 2, 2, 4]))]
            self.targets.append([choose.randrange(count + 1) if choose.random() < 0.3 else one for one in near])
        if seed % 4 == 3:
            # A switch whose cases go on into one another.
            count = self.last = choose.randint(12, 24)
            onward = [choose.sample(range(block + 1, count + 4), choose.randint(1, 2)) for block in range(1, count)]
            self.targets = [list(range(1, count))] + [
                [one % (count + 1) and min(one, count) for one in some] for some in onward
            ]
        # Only a jump backward checks the fuel, and goes on to the last block when it has run out.
        self.checks = [any(target <= block for target in targets) for block, targets in enumerate(self.targets)]
        self.successors = [targets + [count] * check for targets, check in zip(self.targets, self.checks, strict=True)]
        dominators = immediate_dominators([*self.successors, []], 0)
        self.reached = reverse_postorder([*self.successors, []], 0)
        self.sources = {block: dominators[choose.choice([block, dominators[block]])] for block in self.reached if block}

    def expected(self, state):
        block, steps, values = 0, 0, {}
        while True:
            state = ((state ^ (values[self.sources[block]] if block else 0)) * 2654435761 + block) & MASK
            values[block], steps = state, steps + 1
            if block == self.last:
                return state
            is_spent = self.checks[block] and steps > FUEL
            block = self.last if is_spent else self.targets[block][(state >> 9) % len(self.targets[block])]

    def assembly(self):
        text = HEAD.format(constants=" ".join(f"%k{number} = OpConstant %uint {number}" for number in range(FUEL + 1)))
        for block in self.reached:
            before = [one for one in self.reached if one < self.last and block in self.successors[one]]
            states = " ".join(f"%s{one} %b{one}" for one in before) + " %seed %start" * (block == 0)
            steps = " ".join(f"%n{one} %b{one}" for one in before) + " %k0 %start" * (block == 0)
            text += f"""%b{block} = OpLabel %in{block} = OpPhi %uint {states} %m{block} = OpPhi %uint {steps}
                %x{block} = OpBitwiseXor %uint %in{block} {f"%s{self.sources[block]}" if block else "%k0"}
                %y{block} = OpIMul %uint %x{block} %big %s{block} = OpIAdd %uint %y{block} %k{block}
                %n{block} = OpIAdd %uint %m{block} %k1 {self.terminator(block)}\n"""
        return text + "OpFunctionEnd"

    def terminator(self, block):
        if block == self.last:
            return f"OpStore %at %s{block} OpReturn"
        targets = self.successors[block]
        if len(targets) == 1:
            return f"OpBranch %b{targets[0]}"
        count = len(self.targets[block])
        text = f"%h{block} = OpShiftRightLogical %uint %s{block} %k9 %p{block} = OpUMod %uint %h{block} %k{count} "
        text += f"%e{block} = OpULessThan %bool {f'%k{FUEL}' if self.checks[block] else f'%n{block}'} %n{block} "
        text += f"%w{block} = OpSelect %uint %e{block} %k{count} %p{block} "
        if len(targets) == 2:
            test = f"%c{block} = OpIEqual %bool %w{block} %k0"
            return f"{text} {test} OpBranchConditional %c{block} %b{targets[0]} %b{targets[1]}"
        cases = " ".join(f"{number} %b{target}" for number, target in enumerate(targets[1:], 1))
        return f"{text} OpSwitch %w{block} %b{targets[0]} {cases}"


@pytest.mark.parametrize("seed", range(COUNT))
def test_random_graph(seed):
    graph = Graph(seed)
    for flags in (["--cfg-cleanup"], ["-O"], ["--cfg-cleanup", "--compact-ids", "-Os"]):
        data = spirula.optimize(graph.assembly(), *flags)
        assert not validation_errors(data), flags
        kernel = spirula.kernel(data)
        for state in (1, 77, 123456789, MASK - seed):
            array = numpy.array([state], numpy.uint32)
            kernel(array, size=1, device="interpreter")
            assert array[0] == graph.expected(state), flags
