"""Optimizing many files: in this process, on all cores, or on any executor.

Only this process touches the disk. A worker gets flags and bytes and gives bytes back, so it may be anywhere.
"""

from __future__ import annotations

import os

from spirula import __version__, files
from spirula.driver.flags import Flag
from spirula.driver.optimize import Plan
from spirula.errors import Error, InternalError
from spirula.hints import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from concurrent.futures import Executor, Future

    PathName = str | os.PathLike[str]
    # The optimized module or why there is none, and the warnings.
    Answer = tuple[bytes | Error, list[str]]

BINARY_SUFFIX, ASSEMBLY_SUFFIX = ".spv", ".spvasm"
# Less input than this is done before a pool of processes has started.
SMALL_BATCH_BYTES = 200_000
# What may wait at an executor of unknown size: enough for a large cluster, and bounded for any batch.
MOST_WAITING_JOBS = 1024
MOST_WAITING_BYTES = 256 << 20


class Job:
    """One file of a batch. Once it has run, `error` says why it failed and `messages` holds its warnings."""

    def __init__(self, source: str, destination: str) -> None:
        self.source = source
        self.destination = destination
        self.size = os.path.getsize(source) if os.path.isfile(source) else 0
        self.error: Error | None = None
        self.messages: list[str] = []

    def __repr__(self) -> str:
        return f"Job({self.source!r}, {self.destination!r}, error={self.error!r})"


def optimize_files(
    inputs: PathName | Iterable[PathName],
    out_dir: PathName,
    *flags: Flag,
    jobs: int | None = None,
    executor: Executor | None = None,
    on_done: Callable[[Job], None] | None = None,
) -> list[Job]:
    """Optimize files, and the modules in folders, into `out_dir`. A file that fails does not stop the rest.

    They run on `executor`, or else in `jobs` processes: by default one for each core.
    """
    plan = Plan(list(flags))
    found = find_jobs([inputs] if isinstance(inputs, str | os.PathLike) else inputs, out_dir)
    for job in run_jobs(found, plan, jobs, executor):
        if on_done is not None:
            on_done(job)
    return found


def find_jobs(inputs: Iterable[PathName], out_dir: PathName) -> list[Job]:
    """A file keeps its name, and a module in a folder its path from that folder."""
    jobs: dict[str, Job] = {}
    for given in (os.fspath(path) for path in inputs):
        is_folder = os.path.isdir(given)
        for source in _modules_in(given, out_dir) if is_folder else [given]:
            name = os.path.relpath(source, given) if is_folder else os.path.basename(source)
            if name.lower().endswith(ASSEMBLY_SUFFIX):
                name = name[: -len(ASSEMBLY_SUFFIX)] + BINARY_SUFFIX
            job = Job(source, os.path.join(out_dir, name))
            other = jobs.setdefault(os.path.realpath(job.destination), job)
            if other is not job and os.path.realpath(other.source) != os.path.realpath(source):
                raise Error(f"{other.source} and {source} would both be written to {job.destination}")
    for job in jobs.values():
        other = jobs.get(os.path.realpath(job.source), job)
        if other is not job:
            raise Error(f"the result for {other.source} would overwrite the input {job.source}")
    return list(jobs.values())


def _modules_in(folder: str, out_dir: PathName) -> list[str]:
    def refuse(error: OSError) -> None:
        raise Error(f"cannot read: {error.strerror}", error.filename)

    found, results = [], os.path.realpath(out_dir)
    for parent, children, names in os.walk(folder, onerror=refuse):
        # The results of an earlier run are not input.
        children[:] = [name for name in children if os.path.realpath(os.path.join(parent, name)) != results]
        suffixes = (BINARY_SUFFIX, ASSEMBLY_SUFFIX)
        found += [os.path.join(parent, name) for name in names if name.lower().endswith(suffixes)]
    if not found:
        raise Error(f"the folder holds no {BINARY_SUFFIX} or {ASSEMBLY_SUFFIX} file", folder)
    return sorted(found)


def run_jobs(
    jobs: list[Job], plan: Plan, processes: int | None = None, executor: Executor | None = None
) -> Iterator[Job]:
    """Run the jobs, and give each as it ends."""
    if processes is None:
        processes = _cores() if sum(job.size for job in jobs) > SMALL_BATCH_BYTES else 1
    elif processes < 1:
        raise Error(f"the number of jobs must be at least 1, not {processes}")
    processes = min(processes, len(jobs))
    if executor is None and processes <= 1:
        for job in jobs:
            data = _read(job)
            yield job if data is None else _finish(job, _answer(plan, data))
        return
    # Largest first, so that no worker starts on a big one while the others run out.
    waiting = sorted(jobs, key=lambda job: job.size)
    if executor is None:
        yield from _run_in_processes(waiting, plan, processes)
        return
    for job, failure in _run_on(executor, waiting, plan, MOST_WAITING_JOBS):
        yield job if failure is None else _lose(job, failure)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run_in_processes(waiting: list[Job], plan: Plan, processes: int) -> Iterator[Job]:
    """A worker that dies takes the pool with it. The jobs that were there run again, each by itself."""
    while waiting:
        suspects = []
        for job, failure in _run_in_pool(waiting, plan, processes):
            if failure is None:
                yield job
            else:
                suspects.append(job)
        for suspect in suspects:
            for job, failure in _run_in_pool([suspect], plan, 1):
                yield job if failure is None else _lose(job, failure)


def _run_in_pool(waiting: list[Job], plan: Plan, processes: int) -> Iterator[tuple[Job, Exception | None]]:
    """Stops taking jobs at the first failure of the pool itself."""
    import signal
    from concurrent.futures import ProcessPoolExecutor

    # Ctrl-C reaches every process of the group, and only this one should answer it.
    with ProcessPoolExecutor(processes, None, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        yield from _run_on(pool, waiting, plan, 4 * processes, stop_at_failure=True)


def _run_on(
    executor: Executor, waiting: list[Job], plan: Plan, most: int, stop_at_failure: bool = False
) -> Iterator[tuple[Job, Exception | None]]:
    """Take jobs from the end of `waiting`. Gives each when it has ended, or with the executor's failure."""
    from queue import SimpleQueue

    running: dict[Future[Answer], Job] = {}
    ended: SimpleQueue[Future[Answer]] = SimpleQueue()
    sent_bytes, is_open = 0, True
    try:
        while running or (waiting and is_open):
            must_wait = not (waiting and is_open) or len(running) >= most or sent_bytes > MOST_WAITING_BYTES
            future = ended.get() if must_wait or not ended.empty() else None
            job = waiting.pop() if future is None else running.pop(future)
            try:
                if future is not None:
                    sent_bytes -= job.size
                    yield _finish(job, future.result()), None
                elif (data := _read(job)) is None:
                    yield job, None
                else:
                    future = executor.submit(_work, __version__, tuple(plan.flags), data)
                    running[future] = job
                    sent_bytes += job.size
                    future.add_done_callback(ended.put)
            except Exception as failure:
                is_open = not stop_at_failure
                yield job, failure
    finally:
        for future in running:
            future.cancel()


def _work(version: str, flags: tuple[Flag, ...], data: bytes) -> Answer:
    """What a worker runs."""
    if version != __version__:
        return Error(f"the worker has Spirula {__version__}, but this is {version}"), []
    return _answer(Plan(list(flags)), data)


def _answer(plan: Plan, data: bytes) -> Answer:
    messages: list[str] = []
    try:
        return plan.run(data, messages.append), messages
    except Error as error:
        # Its traceback would keep the whole module alive until the batch ends.
        return error.with_traceback(None), messages
    except MemoryError:
        return Error("out of memory"), messages
    except Exception as error:
        return InternalError(f"internal fault: {error!r}"), messages


def _read(job: Job) -> bytes | None:
    try:
        return files.read_bytes(job.source)
    except Error as error:
        job.error = error
        return None


def _finish(job: Job, answer: Answer) -> Job:
    result, job.messages = answer
    if isinstance(result, Error):
        job.error = result.in_file(job.source)
        return job
    try:
        os.makedirs(os.path.dirname(job.destination) or os.curdir, exist_ok=True)
        files.write_bytes(job.destination, result)
    except OSError as error:
        job.error = Error(f"cannot make its folder: {error.strerror}", job.destination)
    except Error as error:
        job.error = error
    return job


def _lose(job: Job, failure: Exception) -> Job:
    job.error = Error(f"its worker failed: {failure!r}", job.source)
    return job
