"""Small shaders for the optimizer's tests, written as a fragment of GLSL, HLSL or assembly."""

import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from spirula.spirv.assemble import assemble
from spirula.spirv.disassemble import disassemble
from tests.support import need_tool

GLSL = """#version 460
#extension GL_EXT_control_flow_attributes : enable
{extensions}
layout(binding = 9) buffer Words {{ uint w[]; }};
layout(binding = 8) buffer Floats {{ float f[]; }};
layout(push_constant) uniform Push {{ uint n; uint m; }} p;
{source}
"""
ASSEMBLY = """OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1 OpName %out "out"
    %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32 %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %pair = OpTypeVector %uint 2
    %shared = OpTypePointer Workgroup %uint %local = OpTypePointer Function %uint %out = OpVariable %shared Workgroup
    {declarations}
    %main = OpFunction %void None %signature %entry = OpLabel {body} OpFunctionEnd {rest}"""


@cache
def shader(source, stage="comp", *options):
    """A body with no `main` gets one. In assembly, `;;` parts declarations, the body of main, and other functions."""
    if source.lstrip().startswith("OpCapability"):
        return assemble(source, 0x10300)
    if ";;" in source:
        declarations, body, rest = [*source.split(";;"), ""][:3]
        return assemble(ASSEMBLY.format(declarations=declarations, body=body, rest=rest), 0x10300)
    if stage == "hlsl":
        stage, options = "frag", ("-D", "-Od", "-e", "main", *options)
    else:
        extensions = "\n".join(re.findall(r"#extension.*", source))
        source = re.sub(r"#extension.*", "", source)
        source = source if "main()" in source else f"void main() {{\n{source}\n}}"
        source = GLSL.format(extensions=extensions, source=source)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"shader.{stage}")
        path.write_text(source)
        command = [need_tool("glslang"), "-V", "--target-env", "vulkan1.2", *options, path.name, "-o", "out.spv"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout
        return Path(folder, "out.spv").read_bytes()


def count(pattern, data):
    return len(re.findall(pattern, disassemble(data)))
