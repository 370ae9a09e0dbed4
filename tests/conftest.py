import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache."""
    before = os.environ.get("SPIRULA_CACHE_DIR")
    os.environ["SPIRULA_CACHE_DIR"] = before or str(tmp_path_factory.mktemp("cache"))
    yield
    if before is None:
        del os.environ["SPIRULA_CACHE_DIR"]
