"""Real shaders give NumPy's answer, before and after -O."""

import pytest

import spirula
from tests.ggml_cases import CASES, ggml_shader


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("device, flags", [("vulkan", ()), ("vulkan", ("-O",)), ("interpreter", ("-O",)), ("cpu", ())])
def test_shader_gives_numpys_answer(name, device, flags):
    kernel, case = spirula.kernel(spirula.optimize(ggml_shader(name), *flags)), CASES[name](1)
    kernel(**(call := case.call(kernel, device)))
    case.check(call)
