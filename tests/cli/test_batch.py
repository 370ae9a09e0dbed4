"""Batches: in one process, in a pool, on an executor and on a Dask cluster."""

import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import spirula
from spirula.driver import batch
from spirula.driver.source import spirv_bytes
from tests.support import ROOT, missing, spirula_command

TEXT = (ROOT / "examples" / "weighted_sum.spvasm").read_text()


def module(number):
    """A different module for each number."""
    return spirv_bytes(TEXT.replace("%two = OpConstant %uint 2", f"%two = OpConstant %uint {number}").encode())


def make(folder, contents):
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("jobs", [[], ["-j", "1"], ["-j2"]])
def test_names_are_kept_and_a_bad_file_fails_alone(jobs, tmp_path):
    good = {"a.spv": module(3), "deep/é/a.spv": module(4), "text.spvasm": TEXT.encode()}
    folder = make(tmp_path / "in", {**good, "bad.spv": module(5)[:-4], "notes.txt": b"not a module"})
    single = make(tmp_path / "other", {"single.bin": module(6)}) / "single.bin"
    output = make(tmp_path / "out", {"bad.spv": b"old"})
    result = spirula_command("opt", "-O", folder, single, tmp_path / "gone.spv", "--out-dir", output, *jobs)
    assert result.returncode == 1 and result.stderr.endswith("2 of 6 files failed\n")
    assert f"error: {folder / 'bad.spv'}: " in result.stderr and "gone.spv: cannot read" in result.stderr
    inputs = {**good, "single.bin": module(6)}
    expected = {name.removesuffix("asm"): spirula.optimize(data, "-O") for name, data in inputs.items()}
    assert contents(output) == {**expected, "bad.spv": b"old"}


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (["a/x.spv", "b/x.spv"], "would both be written"),
        (["a", "b"], "would both be written"),
        (["c", "out/sub/y.spv"], "would overwrite the input"),
        (["empty"], r"holds no \.spv"),
    ],
)
def test_clashes_are_refused_before_anything_is_written(inputs, message, tmp_path):
    names = ["a/x.spv", "b/x.spv", "c/sub/y.spv", "out/sub/y.spv", "empty/notes.txt"]
    before = contents(make(tmp_path, dict.fromkeys(names, module(3))))
    with pytest.raises(spirula.Error, match=message):
        spirula.optimize_files([tmp_path / name for name in inputs], tmp_path / "out", "-O")
    assert contents(tmp_path) == before


def test_results_inside_the_input_folder_are_not_input(tmp_path):
    make(tmp_path, {"a.spv": module(3)})
    for _ in range(2):
        assert len(spirula.optimize_files([tmp_path, tmp_path / "a.spv"], tmp_path / "out", "-O")) == 1


def test_any_executor(tmp_path):
    folder = make(tmp_path / "in", {f"{number}.spv": module(number) for number in range(8)} | {"9.spv": b""})
    seen = []
    with ThreadPoolExecutor(3) as executor:
        jobs = spirula.optimize_files(folder, tmp_path / "out", "-O", executor=executor, on_done=seen.append)
    assert [job.error is None for job in jobs] == [True] * 8 + [False] and set(seen) == set(jobs)
    assert contents(tmp_path / "out") == {f"{n}.spv": spirula.optimize(module(n), "-O") for n in range(8)}


@pytest.fixture
def forking():
    """Workers then inherit a patch."""
    method = multiprocessing.get_start_method()
    multiprocessing.set_start_method("fork", force=True)
    yield
    multiprocessing.set_start_method(method, force=True)


def test_a_file_that_kills_its_worker_fails_alone(tmp_path, monkeypatch, forking):
    answer, fatal = batch._answer, module(5)
    monkeypatch.setattr(batch, "_answer", lambda plan, data: os._exit(9) if data == fatal else answer(plan, data))
    folder = make(tmp_path / "in", {f"{number}.spv": module(number) for number in range(20)})
    jobs = spirula.optimize_files(folder, tmp_path / "out", "-O", jobs=2)
    assert [str(job.error).partition(": Broken")[0] for job in jobs if job.error] == [
        f"{folder / '5.spv'}: its worker failed"
    ]
    assert len(contents(tmp_path / "out")) == 19


def test_a_terminal_gets_a_progress_bar(tmp_path):
    make(tmp_path / "in", {"a.spv": module(3), "[red]bad.spv": b""})
    reading, writing = os.openpty()
    options = {"capture_output": False, "stderr": writing, "env": {**os.environ, "TERM": "xterm"}}
    result = spirula_command("opt", "-O", "in", "--out-dir", "out", cwd=tmp_path, **options)
    shown = os.read(reading, 1 << 16).decode()
    os.close(reading)
    os.close(writing)
    assert result.returncode == 1 and "optimizing" in shown and "[red]bad.spv" in shown
    assert spirula_command("opt", "-O", "in/a.spv", "--out-dir", "out", cwd=tmp_path).stderr == ""


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(tmp_path):
    try:
        from distributed import LocalCluster
    except ImportError:
        missing("Dask")
    count = 200
    make(tmp_path / "in", {f"{number}.spv": module(number) for number in range(count)})
    spirula.optimize_files(tmp_path / "in", tmp_path / "local", "-O", jobs=1)
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=0, local_directory=tmp_path, **addresses) as cluster, cluster.get_client() as client:
        # The workers stand in another folder, where the relative names of the batch lead nowhere.
        (tmp_path / "elsewhere").mkdir()
        options = "--no-nanny --no-dashboard --nthreads 1 --host 127.0.0.1 --dashboard-address 127.0.0.1:0"
        start = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, *options.split()]
        processes = [subprocess.Popen(start, cwd=tmp_path / "elsewhere") for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            command = [sys.executable, "-m", "spirula", "opt", "-O", "in", "--out-dir", "remote"]
            run = subprocess.Popen([*command, "--scheduler", cluster.scheduler_address], cwd=tmp_path)
            processes.append(run)
            workers = list(cluster.scheduler.workers.values())
            # End one once results are coming in and both still have work.
            while run.poll() is None and not (
                any((tmp_path / "remote").glob("*.spv")) and all(worker.processing for worker in workers)
            ):
                time.sleep(0.002)
            processes[0].kill()
            written = len(list((tmp_path / "remote").glob("*.spv")))
            assert run.wait(timeout=120) == 0
            assert 0 < written < count and len(client.nthreads()) == 1
        finally:
            for process in processes:
                process.kill()
                process.wait()
    assert contents(tmp_path / "remote") == contents(tmp_path / "local")
