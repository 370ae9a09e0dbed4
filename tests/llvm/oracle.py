"""LLVM's own tools as the judge of what we read and print."""

import re
import subprocess
from pathlib import Path

from spirula import llvm
from tests.support import need_tool

SOURCES = Path(__file__).parent / "sources"


def run(tool, *arguments, text=None):
    done = subprocess.run([need_tool(tool), *map(str, arguments)], input=text, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[:2000]
    return done.stdout


def reprinted(text, version):
    """LLVM's print of a text, which numbers everything its own way, without comments."""
    printed = run(f"opt-{version}", "-S", "-disable-verify", text=text).decode()
    return re.sub(r"(?m)^; .*\n| +; preds = .*$", "", printed).splitlines()


def assert_round_trip(text, version):
    module = llvm.parse(text)
    ours, theirs = reprinted(str(module).encode(), version), reprinted(text, version)
    for our_line, their_line in zip(ours, theirs, strict=False):
        assert our_line == their_line
    assert len(ours) == len(theirs)
    return module


def assert_types_agree(module, version):
    """Pass every result to a function, under the type that we give it: LLVM refuses any that is wrong."""
    sink = llvm.Function("type.sink", [], llvm.VOID, variadic=True)
    sink.address_space = module.data_layout.program_address_space
    sink.adopt(llvm.GlobalReference(module.types.pointer_to(sink.value_type, sink.address_space), sink))
    for function in module.functions:
        results = [found for found in function.instructions() if found.get_type(module.types) != llvm.VOID]
        if results:
            function.add_block("type.check").instructions += [llvm.Call(sink.reference, results), llvm.Unreachable()]
    module.functions.append(sink)
    # With a version of debug information, LLVM would run its verifier.
    module.named_metadata.pop("llvm.module.flags", None)
    run(f"llvm-as-{version}", "-disable-verify", "-disable-output", text=str(module).encode())
