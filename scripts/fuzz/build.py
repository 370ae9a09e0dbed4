"""Damaged LLVM IR of the examples. Each must give a message, or a module that is valid for Vulkan."""

import random
import subprocess

from spirula.driver.compilers import compile_to_llvm
from spirula.driver.from_llvm import from_llvm
from spirula.errors import Error, InternalError
from tests.corpus import validation_errors
from tests.llvm.damage import damaged_text
from tests.support import ROOT


def outcome(data):
    try:
        problem = validation_errors(from_llvm(data, None, text=data.decode("latin-1"))[0], "vulkan1.2")
    except InternalError as error:
        problem = str(error)
    except Error:
        return "refused"
    if problem:
        is_valid = subprocess.run(["llvm-as-22", "-disable-output"], input=data, capture_output=True).returncode == 0
        raise AssertionError(f"{'valid' if is_valid else 'ill-formed'} input: {problem}")
    return "accepted"


def cases(kind):
    paths = [path for path in sorted((ROOT / "examples").iterdir()) if path.suffix in (".cl", ".c", ".rs")]
    samples = [compile_to_llvm(str(path), [level], False)[0] for path in paths for level in ("-O1", "-O2")]

    def case(seed):
        choose = random.Random(seed)
        data = damaged_text(choose.choice(samples), choose)
        return data, lambda: outcome(data)

    return case
