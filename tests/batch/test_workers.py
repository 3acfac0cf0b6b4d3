"""Real workers, killed for real."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor
from contextlib import suppress

import psutil
import pytest

import lidwatch
from lidwatch.batch import run, tasks
from lidwatch.batch.workers import ProcessPool
from tests.batch.drives import statuses, tables_in, wait_until, write_drive

LIDWATCH = [sys.executable, "-m", "lidwatch"]


@pytest.fixture(scope="module")
def clips(sleep_clip, tmp_path_factory):
    """A folder of four videos, and the tables that an undisturbed run makes of them."""
    root = tmp_path_factory.mktemp("clips")
    (root / "in").mkdir()
    for name in "abcd":
        shutil.copy(sleep_clip, root / f"in/{name}.mp4")
    lidwatch.analyze(sleep_clip, root / "clean/a", report=False)
    clean = tables_in(root / "clean")
    return root / "in", {name + path[1:]: clean[path] for name in "abcd" for path in clean}


@pytest.fixture
def start():
    """Starts processes that end, with their children, when the test does."""
    started = []

    def run_in_background(*command, **options):
        started.append(psutil.Popen(list(map(str, command)), **options))
        return started[-1]

    yield run_in_background
    for process in started:
        with suppress(psutil.NoSuchProcess):
            for each in (*process.children(recursive=True), process):
                each.kill()
        process.communicate()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def is_writing(process):
    return any(".unfinished-" in file.path for file in process.open_files())


def crash_on_poison(job, progress_file):
    if job.path.stem == "poison":
        os.kill(os.getpid(), signal.SIGKILL)
    return tasks.run_whole(job, progress_file.tell)


def test_the_pool_outlives_a_crash_and_passes_errors_on():
    with ProcessPool(1) as pool:
        with pytest.raises(BrokenExecutor, match=r"EXIT\(3\)"):
            pool.submit(os._exit, 3).result()
        assert pool.submit(print, "chatter", flush=True).result() is None
        with pytest.raises(ZeroDivisionError):
            pool.submit(divmod, 1, 0).result()
        assert pool.submit(divmod, 7, 2).result() == (3, 1)


def test_workers_run_no_script_that_lies_among_the_recordings(tmp_path):
    (tmp_path / "signal.py").write_text("open('ran', 'w')")
    paths = [write_drive(tmp_path / f"{name}.csv") for name in "ab"]
    command = [sys.executable, "-P", "-m", "lidwatch", "analyze", *paths, "--out", "out"]
    subprocess.run([*command, "--no-report"], cwd=tmp_path, check=True, timeout=120)
    assert not (tmp_path / "ran").exists()


def test_a_file_that_crashes_every_worker_fails_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_run_whole", crash_on_poison)
    paths = [write_drive(tmp_path / f"{name}.csv") for name in ("a", "poison", "b")]
    batch = lidwatch.analyze_many(paths, tmp_path / "out", report=False)
    assert statuses(batch) == {"a": "analysed", "poison": "failed", "b": "analysed"}
    assert "poison.csv: it could not be analysed" in batch.failures[0].problem


def test_a_killed_batch_leaves_no_worker_and_resumes(clips, start, tmp_path):
    inputs, expected = clips
    batch = start(*LIDWATCH, "analyze", inputs, "--out", tmp_path, "--jobs", 2, "--no-report")
    wait_until(lambda: list(tmp_path.glob("[!.]*/summary.json")))
    workers = batch.children(recursive=True)
    wait_until(lambda: any(map(is_writing, workers)))
    batch.kill()
    assert len(workers) >= 2
    wait_until(lambda: all(map(is_gone, workers)), limit_s=20)
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("[!.]*/summary.json")}
    assert 0 < len(finished) < 4

    again = lidwatch.analyze_many(inputs, tmp_path, report=False)
    assert list(statuses(again).values()).count("kept") == len(finished)
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    assert tables_in(tmp_path) == expected
    assert not list(tmp_path.glob(".lidwatch-run-*"))


def test_a_dask_cluster_gives_the_local_results_though_a_worker_is_killed(clips, start, tmp_path):
    from distributed import Client, LocalCluster

    inputs, expected = clips
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads", 1]
        command += ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard"]
        workers = [start(*command, cwd=inputs, stderr=subprocess.DEVNULL) for _ in range(2)]
        client.wait_for_workers(2, timeout=120)
        arguments = [inputs, "--out", "out", "--no-report", "--scheduler", address]
        batch = start(*LIDWATCH, "analyze", *arguments, cwd=tmp_path)
        victim = wait_until(lambda: next(filter(is_writing, workers), None))
        victim.kill()
        assert batch.wait(240) == 0
    assert tables_in(tmp_path / "out") == expected


def test_an_address_that_is_no_scheduler_is_one_line(tmp_path):
    with pytest.raises(lidwatch.LidwatchError, match="no Dask scheduler answers"):
        lidwatch.analyze_many(tmp_path / "a.mp4", tmp_path / "out", scheduler="nonsense://")
