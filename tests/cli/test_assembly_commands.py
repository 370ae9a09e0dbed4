"""`spirula as`, `dis` and `show` as users run them."""

import pytest

from spirula.spirv import flat
from tests.support import ROOT, spirula_command

EXAMPLE = ROOT / "examples" / "weighted_sum.spvasm"


def test_round_trip_through_files_and_pipes(tmp_path):
    assert spirula_command("as", EXAMPLE, cwd=tmp_path).returncode == 0
    data = (tmp_path / "out.spv").read_bytes()
    text = spirula_command("dis", input=data, text=False).stdout
    assert b"; Version: 1.3\n" in text and b"%uint_4 = OpConstant %uint 4\n" in text
    assert spirula_command("as", "-", "-o", "-", input=text, text=False).stdout == data
    assert spirula_command("dis", EXAMPLE).stdout == text.decode()


def test_options():
    result = spirula_command("as", EXAMPLE, "--target-env", "vulkan1.2", "--preserve-numeric-ids", "-o-", text=False)
    module = flat.decode(result.stdout)
    assert (module.version, module.bound) == (0x10500, 52)
    assert spirula_command("dis", EXAMPLE, "--no-header", "--no-indent").stdout.startswith("OpCapability Shader\n")
    assert "\x1b[" in spirula_command("dis", EXAMPLE, "--color").stdout


@pytest.mark.parametrize("command", ["as", "dis", "show"])
def test_an_error_names_the_place_and_keeps_the_output(command, tmp_path):
    source, output = tmp_path / "é.spvasm", tmp_path / "out"
    source.write_text("OpCapability Shader\nOpMemoryModel Logical GLSL\n")
    output.write_text("old")
    result = spirula_command(command, source, "-o", output)
    assert result.returncode == 1
    assert result.stderr.startswith(f"error: {source}:2:23: unknown MemoryModel 'GLSL'")
    assert output.read_text() == "old"


def test_show_prints_the_ir():
    assert "function @weight(%index: u32) -> u32 {" in spirula_command("show", EXAMPLE).stdout


def test_show_applies_flags_first():
    text = spirula_command("show", "-O", EXAMPLE).stdout
    assert "function @main() -> void {" in text and "FunctionCall" not in text
