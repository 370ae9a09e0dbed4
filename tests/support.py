"""Finding the peers and the corpus, and running the command line."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"


def missing(what):
    """Skip on a user's machine. CI installs everything, so there it is a failure."""
    if os.environ.get("SPIRULA_REQUIRE_PEERS") == "1":
        pytest.fail(f"{what} is missing, and SPIRULA_REQUIRE_PEERS=1")
    pytest.skip(f"{what} is missing", allow_module_level=True)


def need_tool(name):
    return shutil.which(name) or missing(f"the program {name}")


def need_corpus(folder):
    path = CORPUS / folder
    return path if path.exists() else missing(f"../shared/corpus/{folder}")


def spirula_command(*arguments, **options):
    command = [sys.executable, "-m", "spirula", *map(str, arguments)]
    return subprocess.run(command, **{"capture_output": True, "text": True, "timeout": 300, **options})
