"""Runs every benchmark, each in a process of its own, and prints the results as Markdown.

Usage: python -m benchmarks [NAME...]

It needs the compiled build, the peers that .ci/run installs, the `gluon` command, Lua 5.4 and ../shared/corpus.
"""

import subprocess
import sys

NAMES = ("optimizer", "passes", "verify", "llvm", "build", "native", "gluon")


def main():
    if not set(sys.argv[1:]) <= set(NAMES):
        sys.exit(f"{__doc__}\nThe names are {', '.join(NAMES)}.")
    failed = []
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
