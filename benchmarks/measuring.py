"""Timing a process, and printing a table."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SPIRULA = shutil.which("spirula", path=Path(sys.executable).parent)
ROUNDS = 3


class Usage(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def run(*command):
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    with process.stderr:
        errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{Path(command[0]).name} failed: {errors.decode(errors='replace')[:2000]}")
    return Usage(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)


def best(*command):
    return min(run(*command) for _ in range(ROUNDS))


def table(title, header, *rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
