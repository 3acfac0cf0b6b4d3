"""A video tracked in parts gives the very tables of a single run."""

from itertools import pairwise
from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lidwatch
from lidwatch import Settings, demo
from lidwatch.batch import run, splitting, tasks
from lidwatch.batch.job import Job
from lidwatch.batch.progress_file import ProgressFile
from lidwatch.batch.splitting import MIN_PART_S, count_parts
from lidwatch.batch.tasks import Survey, join_parts
from lidwatch.demo.staging import write_clip
from lidwatch.observation import OBSERVATION_DTYPE
from lidwatch.pipeline.parts import MergedRecording, OutOfStepError, track_part
from lidwatch.store.freshness import Request
from tests.batch.drives import statuses, tables_in

FPS = 15


@pytest.fixture(scope="module")
def drive(face, tmp_path_factory):
    """Staged, 60 s: a sleep lies across 30 s, and the face is gone from 35 s to 37 s."""
    root = tmp_path_factory.mktemp("long")
    blinks = [number for _ in range(7) for number in (*demo.awake(3.6), *demo.closure(0))]
    numbers = (blinks + demo.closure(3.5) + blinks)[:: demo.FPS // FPS]
    pictures = (
        face[number] // 40 if 35 <= at / FPS < 37 else face[number]
        for at, number in enumerate(numbers)
    )
    write_clip(root / "drive.mp4", pictures, FPS)
    whole = lidwatch.analyze(root / "drive.mp4", root / "whole/drive", report=False)
    assert whole.summary.totals.alerts["sleep"] == 1
    return root / "drive.mp4", whole


def join_in_step(job, starts_s, progress_file):
    """Fails where the real task would track the video again."""
    tasks.run_whole = None
    return join_parts(job, starts_s, progress_file)


def test_two_workers_share_one_file_and_change_nothing(drive, tmp_path, monkeypatch):
    path, whole = drive
    monkeypatch.setattr(splitting, "MIN_PART_S", 20)
    monkeypatch.setattr(run, "_run_whole", None)
    monkeypatch.setattr(tasks, "join_parts", join_in_step)
    batch = lidwatch.analyze_many(path, tmp_path, jobs=2, report=False)
    assert statuses(batch) == {"drive": "analysed"}
    assert tables_in(tmp_path) == tables_in(whole.folder.parent)
    assert batch.results[0].summary == whole.summary
    assert not list(tmp_path.glob(".*"))


def test_parts_that_disagree_are_dropped_for_a_single_run(drive, tmp_path):
    path, whole = drive
    job, progress_file = (
        Job((path,), tmp_path / "drive", Request(Settings())),
        ProgressFile(tmp_path / "share"),
    )
    starts_s = [0, 5]
    for number in range(2):
        tasks.run_part(job, starts_s, number, progress_file)
    first, second = sorted(tmp_path.glob(".drive.parts/*.bin"))
    assert (
        sum(map(len, MergedRecording(job.paths, Settings(), [first, second]).blocks()))
        == whole.frames.height
    )
    rows = np.fromfile(second, OBSERVATION_DTYPE)
    rows["face_x_px"] += 100  # as if it had followed a passenger
    rows.tofile(second)
    tasks.run_part(job, starts_s, 1, progress_file)  # a finished part is not tracked again
    with pytest.raises(OutOfStepError):
        MergedRecording(job.paths, Settings(), [first, second])
    tasks.join_parts(job, starts_s, progress_file)
    assert tables_in(tmp_path) == tables_in(whole.folder.parent)


def test_parts_past_the_end_of_a_file_add_nothing(sleep_clip, tmp_path):
    files = [tmp_path / f"{number}.bin" for number in range(3)]
    for file, span_s in zip(files, pairwise([0, 5, 50, inf]), strict=True):
        track_part([sleep_clip], Settings(), span_s, file, lambda _: None)
    (joined,) = MergedRecording([sleep_clip], Settings(), files).blocks()
    assert joined.tobytes() == files[0].read_bytes()


@pytest.mark.parametrize(
    ("hours", "workers", "expected"),
    [
        ([1], 4, [4]),
        ([1], 1, [1]),
        ([1, 1, 1, 1], 2, [1, 1, 1, 1]),
        ([1, 1, 1], 2, [1, 1, 2]),
        ([0.1, 8, 0.1], 4, [1, 4, 1]),
        ([0.02], 8, [1]),
    ],
)
def test_only_what_would_keep_workers_idle_is_split(hours, workers, expected):
    assert count_parts([Survey(3600 * length, True) for length in hours], workers) == expected


@given(st.lists(st.builds(Survey, st.floats(1, 1e5), st.booleans())), st.integers(1, 64))
def test_no_part_is_too_short(surveys, workers):
    for survey, parts in zip(surveys, count_parts(surveys, workers), strict=True):
        assert parts == 1 or (survey.can_split and survey.work_s / parts >= MIN_PART_S)
