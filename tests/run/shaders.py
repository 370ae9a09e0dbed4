"""Small shaders for tests, and the devices to run them on."""

import pytest

import spirula
from spirula.run.faults import Unsupported
from tests.random_shaders import compile_glsl
from tests.support import missing

DEVICES = ["interpreter", "cpu", "vulkan"]
on_every_device = pytest.mark.parametrize("device", DEVICES)

EXTENSIONS = """EXT_shader_explicit_arithmetic_types EXT_scalar_block_layout EXT_buffer_reference2
    EXT_shader_atomic_float EXT_shader_atomic_int64 EXT_integer_dot_product EXT_nonuniform_qualifier
    KHR_shader_subgroup_arithmetic KHR_shader_subgroup_ballot KHR_shader_subgroup_shuffle KHR_shader_subgroup_vote
    EXT_null_initializer KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_clustered KHR_shader_subgroup_quad"""
HEADER = "#version 450\n" + "".join(f"#extension GL_{name} : enable\n" for name in EXTENSIONS.split()) + "#line 1\n"


def shader(source, *flags):
    return compile_glsl(HEADER + source, *flags)


def glsl_kernel(source, *flags):
    return spirula.kernel(shader(source, *flags))


def need_device(device):
    if device.startswith("vulkan"):
        try:
            from spirula.run.vulkan.device import find_adapter

            find_adapter("")
        except Unsupported:
            missing("a Vulkan device")
    return device
