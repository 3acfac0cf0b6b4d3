"""The names that `import lidwatch` offers."""

import gc
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lidwatch
from lidwatch import LidwatchError, load_settings
from lidwatch.models import weights_folder
from lidwatch.output.traces import MAX_POINTS
from tests.batch.drives import write_drive
from tests.support import lid_signal, program, write_table

# Runs the command line, and then names the modules that it loaded.
LISTING = """
import atexit, sys, lidwatch.cli
atexit.register(lambda: print(*sys.modules))
lidwatch.cli.main()
"""


def loaded_by(*arguments):
    command = [sys.executable, "-c", LISTING, *map(str, arguments)]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    return set(run.stdout.splitlines()[-1].split())


def system_calls(log, *arguments):
    """Every network call and program start of a Python process, its libraries and its children."""
    strace = [program("strace"), "-f", "-qq", "-e", "trace=%network,execve", "-o", log]
    subprocess.run([*strace, sys.executable, *arguments], capture_output=True, check=True)
    return re.findall(r"^\d+ +(\w+)\(", log.read_text(), re.MULTILINE)


def test_every_name_is_documented():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    for name in set(dir(lidwatch)) - {"__version__"}:
        assert getattr(lidwatch, name).__doc__
        assert re.search(rf"`{name}\b", page), name


def test_help_loads_nothing_heavy():
    assert not loaded_by("--help") & {"numpy", "pydantic", "av", "rich"}


def test_one_video_loads_no_table_page_or_cluster_library(sleep_clip, tmp_path):
    loaded = loaded_by("analyze", sleep_clip, "--out", tmp_path, "--no-report")
    assert "lidwatch.tracking.neural.tracker" in loaded
    assert not loaded & {"polars", "jinja2", "distributed", "scipy", "plotly"}


@pytest.mark.parametrize("jobs", [1, 2])
def test_with_cached_models_a_run_opens_no_socket(sleep_clip, tmp_path, jobs):
    weights_folder()
    assert "socket" in system_calls(tmp_path / "log", "-c", "import socket; socket.socket()")
    analyze = ["-m", "lidwatch", "analyze", sleep_clip, "--out", tmp_path, f"--jobs={jobs}"]
    calls = system_calls(tmp_path / "log", *analyze)
    assert set(calls) == {"execve"}
    assert (len(calls) > 1) == (jobs > 1)


def test_a_temporary_result_lasts_as_long_as_its_object(tmp_path):
    result = lidwatch.analyze(str(write_drive(tmp_path / "drive.csv")))
    folder = result.folder
    assert result.frames.height == 1200
    del result
    gc.collect()
    assert not folder.parent.exists()


def test_tables_have_the_same_types_when_they_are_empty(tmp_path):
    calm, asleep = (lidwatch.analyze(write_drive(tmp_path / f"{s}.csv", s)) for s in (0, 4))
    assert (calm.alerts.height, asleep.alerts["kind"].to_list()[:2]) == (0, ["microsleep", "sleep"])
    assert calm.alerts.schema == asleep.alerts.schema
    assert calm.frames.schema["yaw_deg"] == pl.Float64
    assert calm.frames["yaw_deg"].is_null().all()


def test_rescoring_keeps_the_settings_and_profile_that_it_is_not_given(tmp_path):
    path = write_drive(tmp_path / "drive.csv", 2)
    settings, profile = load_settings(overrides={"alerts.sleep_s": 1.5}), lidwatch.calibrate(path)
    first = lidwatch.analyze(path, settings=settings, profile=profile)
    assert lidwatch.rescore(first).summary == first.summary
    assert lidwatch.rescore(first, settings=lidwatch.Settings()).summary.totals.alerts["sleep"] == 0
    with pytest.raises(LidwatchError, match="other tracking settings need the recording"):
        lidwatch.rescore(first, settings=load_settings(overrides={"tracking.seat": "left"}))


def test_a_notebook_shows_a_name_as_text(tmp_path):
    result = lidwatch.analyze(write_drive(tmp_path / "<i>.csv"))
    assert "&lt;i&gt;.csv" in result._repr_html_()
    assert result.plot().layout.title.text == "&lt;i&gt;.csv"


def test_a_thinned_plot_keeps_every_blink_and_every_hole(tmp_path):
    time_s = np.delete(np.arange(18_000) / 30, slice(9000, 9300))
    eye = lid_signal(time_s, [(start_s, 0.05, 0.04, 0.1) for start_s in range(15, 600, 20)])
    result = lidwatch.analyze(write_table(tmp_path / "long.csv", time_s=time_s, eye=eye))
    trace = result.plot().data[0]
    assert len(trace.y) <= MAX_POINTS + 10
    assert len(set(np.round(trace.x[trace.y < 0.2]))) == 30
    assert trace.x[np.isnan(trace.y)] == pytest.approx([310], abs=0.5)
    assert len(result.plot(10, 20).data[0].y) == 301
    with pytest.raises(LidwatchError, match="No frame lies between"):
        result.plot(700, 800)
