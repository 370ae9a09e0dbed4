import pytest

import spirula
from spirula.driver.compilers import find_clang
from tests.corpus import validation_errors
from tests.run.shaders import need_device
from tests.support import missing, need_tool


@pytest.fixture(autouse=True)
def clang_and_device(request):
    try:
        find_clang()
    except spirula.Error:
        missing("clang")
    parameters = getattr(request.node, "callspec", None)
    need_device(parameters.params.get("device", "") if parameters else "")


@pytest.fixture
def source(tmp_path):
    """Writes a file with this suffix, and gives its path."""

    def write(suffix, text):
        if suffix == ".rs":
            need_tool("rustc")
        (path := tmp_path / f"kernel{suffix}").write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def load(source):
    """The kernel of a text, which Vulkan must accept."""

    def compile(suffix, text, *flags, entry=None):
        kernel = spirula.kernel(source(suffix, text), entry, flags)
        assert validation_errors(kernel.source.module, "vulkan1.2") == ""
        return kernel

    return compile
