import pytest

from tests.run.shaders import need_device


@pytest.fixture(autouse=True)
def own_cache_and_device(request, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SPIRULA_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    parameters = getattr(request.node, "callspec", None)
    need_device(parameters.params.get("device", "") if parameters else "")
