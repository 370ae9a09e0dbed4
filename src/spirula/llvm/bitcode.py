"""Bitcode to text, by llvmlite in a child process: LLVM ends the process that gives it some damaged files.

Run as a script, this file is that child.
"""

import re
import subprocess
import sys


def bitcode_to_text(data: bytes) -> bytes:
    from spirula.errors import Error

    seconds = 20 + len(data) // 200_000
    try:
        # -P keeps this folder, which has a types.py, off the child's path.
        child = subprocess.run([sys.executable, "-P", __file__], input=data, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise Error(f"damaged bitcode: LLVM did not decode it in {seconds} seconds") from None
    if child.returncode == 0:
        return child.stdout
    lines = [line for line in child.stderr.decode("utf-8", "replace").splitlines() if line.strip()]
    cause = ascii(lines[-1][:200])[1:-1] if lines else "LLVM's decoder crashed"
    versions = re.search(r"Producer: 'LLVM(\d+)\..*Reader: 'LLVM (\d+)\.", " ".join(lines))
    if versions and int(versions[1]) > int(versions[2]):
        raise Error(
            f"this bitcode is from LLVM {versions[1]}, which is newer than llvmlite's LLVM {versions[2]}; "
            "upgrade llvmlite, or give the text that llvm-dis or -S writes"
        )
    raise Error(f"damaged or invalid bitcode: {cause}")


def _decode_standard_input() -> None:
    data = sys.stdin.buffer.read()
    from llvmlite import binding

    if sys.platform == "linux":
        import resource

        # A damaged length can ask for any amount of memory.
        limit = (2 << 30) + 200 * len(data)
        if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        module = binding.parse_bitcode(data)
    except RuntimeError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(str(module).encode())


if __name__ == "__main__":
    _decode_standard_input()
