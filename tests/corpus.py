"""The SPIR-V corpus as binaries, built by the peers on first use and kept in a temporary folder.

`python -m tests.corpus FOLDER` writes a copy to FOLDER.
"""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.support import need_corpus, need_tool

GLSLANG = "glslang --amb --aml -V --target-env vulkan1.3"
# Each folder's sources, the command that compiles one, and the environments to validate in, strictest first.
# `{version}` is the name of the folder that holds the source.
RECIPES = {
    "ggml": ("spirv/ggml", "", "vulkan1.3"),
    "asm": ("spirv/asm", "spirv-as --target-env {version}", "{version}"),
    "glsl": ("spirv/glsl", GLSLANG, "vulkan1.3 spv1.6"),
    "glsl_debug": ("spirv/glsl", f"{GLSLANG} -gVS", "vulkan1.3 spv1.6"),
    "opencl": ("opencl", "clang-22 --target=spirv64 -cl-std=CL2.0 -c", "spv1.6"),
    "opencl_unoptimized": ("opencl", "clang-22 --target=spirv64 -cl-std=CL2.0 -c -O0", "spv1.6"),
    "reports": ("reports/spirv", GLSLANG, "vulkan1.3"),
}
FOLDERS = tuple(RECIPES)


@dataclass(frozen=True)
class Sample:
    """A module that spirv-val accepts with `--target-env` set to `environment`."""

    path: Path
    environment: str
    source: Path

    @property
    def data(self):
        return self.path.read_bytes()

    def __str__(self):
        return f"{self.path.parent.name}/{self.path.name}"


def validation_errors(data, environment="spv1.6"):
    """What spirv-val has against a binary; empty if it is valid."""
    command = [need_tool("spirv-val"), "--target-env", environment, "-"]
    result = subprocess.run(command, input=data, capture_output=True)
    return "" if result.returncode == 0 else (result.stderr + result.stdout).decode(errors="replace") or "failed"


def samples(*folders, every=1):
    """The valid modules of these folders, or of all; `every` thins them out for a slow test."""
    return [sample for folder in folders or FOLDERS for sample in _folder(folder)[::every]]


@cache
def _folder(name):
    where, command, _ = RECIPES[name]
    sources = sorted(path for path in need_corpus(where).resolve().rglob("*") if path.is_file())
    tools = [need_tool(tool) for tool in ("spirv-val", *command.split()[:1])]
    stamps = [(str(path), os.stat(path).st_size, os.stat(path).st_mtime_ns) for path in (*tools, *sources)]
    key = hashlib.sha256(repr((RECIPES[name], stamps)).encode()).hexdigest()[:16]
    folder = Path(tempfile.gettempdir(), f"spirula-corpus-{os.getuid()}", key, name)
    folder.mkdir(parents=True, exist_ok=True)
    index = folder.with_suffix(".json")
    # Parallel test processes wait here for the one that builds.
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not index.exists():
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                rows = pool.map(lambda source: _build(name, source, folder), sources)
            index.write_text(json.dumps([row for row in rows if row]))
        rows = json.loads(index.read_text())
    return [Sample(folder / file, environment, Path(source)) for file, environment, source in rows]


def _build(name, source, folder):
    _, command, environments = (text.format(version=source.parent.name) for text in RECIPES[name])
    output = folder / (source.name.removesuffix(".spv").removesuffix(".spvasm") + ".spv")
    if command:
        # From the source's own folder, so that debug information holds no path of this machine.
        subprocess.run([*command.split(), source.name, "-o", output], cwd=source.parent, capture_output=True)
    else:
        shutil.copyfile(source, output)
    if output.exists():
        for environment in environments.split():
            if not validation_errors(output.read_bytes(), environment):
                return output.name, environment, str(source)
        output.unlink()
    return None


def main(destination):
    for name in FOLDERS:
        found = samples(name)
        folder = Path(destination, name)
        folder.mkdir(parents=True, exist_ok=True)
        for sample in found:
            shutil.copyfile(sample.path, folder / sample.path.name)
        environments = {sample.path.name: sample.environment for sample in found}
        folder.with_suffix(".json").write_text(json.dumps(environments, indent=0))
        print(f"{name}: {len(found)} modules", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
