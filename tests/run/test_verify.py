"""`verify` accepts what is the same, finds what is not, and says when it cannot tell."""

import pytest

import spirula
from spirula.run.verify import verify
from tests import corpus
from tests.mutations import is_caught, shows_on_vulkan
from tests.random_shaders import disagreements
from tests.run.shaders import need_device, shader

COMPUTE = """layout(local_size_x = 4) in;
layout(constant_id = 0) const bool FLAG = false;
layout(binding = 0) buffer Data {{ uint u[8]; float f[8]; uint counter; }};
layout(push_constant) uniform Pushed {{ uint n; }};
shared uint board[4];
void main() {{ uint i = gl_LocalInvocationIndex; {} }}"""
FRAGMENT = """layout(binding = 0) uniform sampler2D first; layout(binding = 1) uniform sampler2D second;
layout(binding = 2, r32f) uniform image2D picture;
layout(location = 0) in vec2 at; layout(location = 0) out vec4 color;
void main() {{ {} }}"""
GEOMETRY = """layout(points) in; layout(points, max_vertices = 2) out; layout(location = 0) out float a;
void main() {{ {} }}"""
STAGES = {"comp": COMPUTE, "frag": FRAGMENT, "geom": GEOMETRY}


def verdict(stage, before, after, **options):
    modules = [shader(STAGES[stage].format(body), f"-fshader-stage={stage}") for body in (before, after)]
    return verify(*modules, **options)


@pytest.mark.parametrize(
    "stage, before, after, text",
    [
        ("comp", "u[i] = n * 2u;", "u[i] = n + 2u;", "set 0 binding 0 .u["),
        ("comp", "if (n == 123456u) u[i] = 1u;", "if (n == 123456u) u[i] = 2u;", "PushConstant: .n = 123456"),
        ("comp", "u[i] = FLAG ? 1u : 2u;", "u[i] = FLAG ? 3u : 2u;", "specialization constants: 0 = 0x1"),
        ("comp", "f[i] = f[i] + 0.0;", "f[i] = f[i];", "0 before, -0 after"),
        ("comp", "f[i] = f[i] / 3.0;", "f[i] = f[i] * (1.0 / 3.0);", ".f["),
        ("comp", "u[i] = 1u;", "u[i] = 1u; u[i + 4u] = 0u;", ".u["),
        ("comp", "u[i] = 1u;", "uint a; u[i] = a;", "undefined after"),
        ("comp", "u[i] = 1u;", "u[i] = 1u; while (n > 2u) f[i] = f[i];", "not within"),
        ("comp", "u[i] = 1u; atomicAdd(counter, 1u);", "atomicAdd(counter, 1u); u[i] = 1u;", "stored after 0"),
        ("comp", "board[i] = u[i]; barrier(); u[i] = board[3u - i];", "board[i] = u[i]; barrier();", ".u["),
        (
            "comp",
            "for (uint k = 0u; ; k++) if (k == i) { u[i] = subgroupAdd(1u); break; }",
            "for (uint k = 0u; ; k++) if (k == i) break; u[i] = subgroupAdd(1u);",
            "1 before",
        ),
        ("frag", "color = texture(first, at);", "color = texture(first, at.yx);", "Output location 0"),
        ("frag", "color = texture(first, at) + texture(second, at);", "color = 2 * texture(first, at);", "Output"),
        ("frag", "color = vec4(dFdx(at.x));", "color = vec4(dFdy(at.x));", "Output"),
        ("frag", "if (at.x < 0.5) discard; color = vec4(1);", "if (at.x <= 0.5) discard; color = vec4(1);", "Kill"),
        (
            "frag",
            "imageStore(picture, ivec2(0), at.xxxx); color = imageLoad(picture, ivec2(0));",
            "color = imageLoad(picture, ivec2(0)); imageStore(picture, ivec2(0), at.xxxx);",
            "Output",
        ),
        ("frag", "color = vec4(1);", "color = vec4(1); texture(first, at);", "binding 0 is not used before"),
        ("geom", "a = 1; EmitVertex(); a = 2; EmitVertex();", "a = 2; EmitVertex(); a = 2; EmitVertex();", "effect 1"),
    ],
)
def test_a_difference_is_found_and_shown(stage, before, after, text):
    found = verdict(stage, before, after)
    assert found.outcome == "differs" and text in str(found), str(found)


@pytest.mark.parametrize(
    "stage, before, after",
    [
        ("comp", "u[i] = 5u; u[i] = n * 2u;", "u[i] = n << 1;"),
        ("comp", "uint a; u[i] = a; f[i] = 1.0;", "u[i] = 9u; f[i] = 1.0;"),
        ("comp", "u[i] = 100u / n;", "u[i] = 100u / max(n, 1u);"),
        ("comp", "uint a = u[0]; subgroupAdd(a); u[0] = a + 1u;", "u[0] += 1u;"),
        ("frag", "texture(second, at); color = texture(first, at);", "color = texture(first, at);"),
        ("frag", "color = vec4(2); if (at.x < 0) discard; color = vec4(1);", "if (at.x < 0) discard; color = vec4(1);"),
    ],
)
def test_what_an_optimizer_may_do_is_accepted(stage, before, after):
    found = verdict(stage, before, after)
    assert found.outcome == "same", str(found)


def test_fast_math_forgives_rounding_and_nothing_else():
    before = "f[i] = f[i] / 3.0 + 0.0; u[i] = uint(f[i] * 3.0 > 1.0);"
    rounded = "f[i] = f[i] * (1.0 / 3.0); u[i] = uint(f[i] > 1.0 / 3.0);"
    assert verdict("comp", before, rounded, fast_math=True).outcome == "same"
    assert verdict("comp", before, before.replace("/ 3.0", "/ 3.1"), fast_math=True).outcome == "differs"


@pytest.mark.parametrize("body", ["", "if (n * n == 2u) u[i] = 1u;", "board[i] = n;"])
def test_a_run_that_reaches_nothing_visible_is_not_same(body):
    found = verdict("comp", body, body)
    assert found.outcome == "unchecked" and "anything visible" in str(found)


def test_coverage_is_reported():
    body = "u[i] = 0u; if (n * n == 2u) u[i] = u[1] * u[2] + u[3] * u[4] + u[5] * u[6];"
    assert 0.2 < verdict("comp", body, body).coverage < 0.6


@pytest.mark.parametrize("seed", range(12))
def test_the_optimizer_keeps_what_random_shaders_do(seed):
    assert not disagreements(seed, devices=("interpreter", need_device("vulkan")))


def test_changed_opcodes_that_show_on_vulkan_are_caught():
    need_device("vulkan")
    showing = [seed for seed in range(8) if shows_on_vulkan(seed)]
    assert showing and all(map(is_caught, showing))


def test_a_sample_of_the_corpus_is_the_same_after_optimizing():
    samples = corpus.samples("glsl", "asm", every=16)
    verdicts = {str(one): verify(one.data, spirula.optimize(one.data, "-O")) for one in samples}
    assert not {name: str(found) for name, found in verdicts.items() if found.outcome == "differs"}
    assert sum(found.outcome == "same" for found in verdicts.values()) >= 0.85 * len(samples)


def test_an_array_too_long_to_hold_is_not_checked():
    module = shader(COMPUTE.format("uint all[1000000000]; uint copy[1000000000] = all; u[i] = copy[n];"))
    found = verify(module, module)
    assert found.outcome == "unchecked" and "too long to hold" in found.details
