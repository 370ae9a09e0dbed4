"""`spirula opt ... --out-dir`: the workers, the progress bar and the report of a batch."""

from __future__ import annotations

import sys
import time

from spirula.cli.streams import STANDARD
from spirula.driver.batch import Job, find_jobs, run_jobs
from spirula.driver.optimize import Plan
from spirula.errors import Error
from spirula.hints import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

REDRAW_SECONDS = 0.1


def run_batch(plan: Plan, inputs: list[str], options: dict[str, str]) -> int:
    if "-o" in options:
        raise Error("give either -o or --out-dir")
    if not inputs or STANDARD in inputs:
        raise Error("--out-dir needs files or folders, and cannot read standard input")
    count = options.get("-j")
    if count is not None and not (count.isdecimal() and len(count) < 6):
        raise Error(f"-j takes a number of processes, not '{count}'")
    if count is not None and "--scheduler" in options:
        raise Error("give either -j or --scheduler")
    jobs = find_jobs(inputs, options["--out-dir"])
    if "--scheduler" in options:
        ended = run_on_cluster(jobs, plan, options["--scheduler"])
    else:
        ended = run_jobs(jobs, plan, None if count is None else int(count))
    for job in with_progress(ended, len(jobs)) if sys.stderr.isatty() else ended:
        for message in job.messages:
            print(f"{job.source}: {message}", file=sys.stderr)
        if job.error is not None:
            print(f"error: {job.error}", file=sys.stderr)
    failed = sum(job.error is not None for job in jobs)
    if failed:
        print(f"{failed} of {len(jobs)} files failed", file=sys.stderr)
    return 1 if failed else 0


def run_on_cluster(jobs: list[Job], plan: Plan, address: str) -> Iterator[Job]:
    try:
        from distributed import Client
    except ImportError:
        raise Error("--scheduler needs Dask; install Spirula with its `dask` extra") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"cannot reach the scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            print("warning: the scheduler has no workers yet; waiting for one", file=sys.stderr)
        yield from run_jobs(jobs, plan, executor=client.get_executor(pure=False))


def with_progress(ended: Iterator[Job], total: int) -> Iterator[Job]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("optimizing", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    console = Console(stderr=True, soft_wrap=True)
    # No thread redraws it, since the pool forks while it shows.
    with Progress(*columns, console=console, auto_refresh=False, transient=True) as progress:
        task, drawn = progress.add_task("", total=total), time.monotonic()
        for job in ended:
            progress.advance(task)
            if time.monotonic() - drawn > REDRAW_SECONDS:
                progress.refresh()
                drawn = time.monotonic()
            yield job
