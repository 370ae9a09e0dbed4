"""Large and deep input: results stay valid, and nothing recurses on a length."""

import pytest

import spirula
from spirula.ir.nodes import MAX_NESTING
from tests.corpus import validation_errors
from tests.opt.shaders import count, shader


def nested_ifs(depth):
    opening = "".join(
        f"%x{level} = OpLoad %uint %out %c{level} = OpIEqual %bool %x{level} %one OpSelectionMerge %m{level} None "
        f"OpBranchConditional %c{level} %t{level} %m{level} %t{level} = OpLabel OpControlBarrier %one %one %zero "
        for level in range(depth)
    )
    closing = "".join(f"OpBranch %m{level} %m{level} = OpLabel " for level in reversed(range(depth)))
    return shader(f";; {opening} {closing} OpReturn")


def test_nesting_up_to_the_limit():
    assert count("OpControlBarrier", spirula.optimize(nested_ifs(MAX_NESTING), "-O")) == MAX_NESTING


def test_nesting_past_the_limit():
    with pytest.raises(spirula.Error, match="nested more than 1023"):
        spirula.optimize(nested_ifs(MAX_NESTING + 1), "-O")


def test_a_long_chain_of_calls():
    length = 3000
    functions = "".join(
        f"%f{at} = OpFunction %void None %signature %l{at} = OpLabel "
        + (f"%r{at} = OpFunctionCall %void %f{at + 1}" if at < length else "OpControlBarrier %one %one %zero")
        + " OpReturn OpFunctionEnd "
        for at in range(length + 1)
    )
    result = spirula.optimize(shader(f";; %call = OpFunctionCall %void %f0 OpReturn ;; {functions}"), "-O")
    assert (count("OpFunctionCall", result), count("OpControlBarrier", result)) == (0, 1)


def test_long_chains_of_values_and_of_constants():
    length = 20_000
    constants = "%s0 = OpSpecConstant %uint 3 " + "".join(
        f"%s{at + 1} = OpSpecConstantOp %uint IMul %s{at} %s{at} " for at in range(length)
    )
    values = "".join(f"%v{at + 1} = OpIMul %uint %v{at} %v{at} " for at in range(length))
    add = "OpAtomicIAdd %uint %out %one %zero"
    body = f"%v0 = {add} %s{length} {values} %end = {add} %v{length}"
    result = spirula.optimize(shader(f"{constants} ;; {body} OpReturn"), "-O")
    assert count("IMul", result) == 2 * length


def test_many_calls_with_early_returns():
    calls = "".join(f"x = step(x, {at}u);" for at in range(300))
    source = f"""uint step(uint x, uint k) {{ if (x < k) return w[x & 7u]; w[1] = x; return x * 5u + k; }}
        void main() {{ uint x = w[0]; {calls} w[0] = x; }}"""
    result = spirula.optimize(shader(source), "-O")
    assert not validation_errors(result)
    assert (count("OpFunctionCall|OpSwitch", result), count("OpPhi", result)) == (0, 299)


def test_inlining_stops_before_it_explodes():
    levels = "".join(f"void f{at + 1}() {{ f{at}(); w[{at}] += 1u; f{at}(); }}" for at in range(40))
    result = spirula.optimize(shader(f"void f0() {{ barrier(); }} {levels} void main() {{ f40(); }}"), "-Os")
    assert len(result) < 20_000
