"""What workers run."""

import shutil
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import NamedTuple

from lidwatch import __version__
from lidwatch.batch.beacon import Beacon
from lidwatch.batch.job import Job, Status
from lidwatch.errors import LidwatchError
from lidwatch.pipeline import analysis
from lidwatch.pipeline.recordings import check_input, is_table
from lidwatch.sources.video import open_video
from lidwatch.store.folder import StoredResult
from lidwatch.store.freshness import input_fingerprint, is_up_to_date, reusable_result
from lidwatch.store.publishing import check_is_replaceable

# Rough costs in seconds of video tracked. They only order the work and drive the progress bar.
_SCORING_SHARE, _TABLE_S_PER_BYTE, _UNTIMED_S_PER_BYTE = 0.03, 2e-5, 5e-6


class Survey(NamedTuple):
    """What a job will take."""

    work_s: float
    """In seconds of video tracked; 0 if the result is up to date."""
    can_split: bool = False


def survey(job: Job, version: str, beacon: Beacon) -> Survey:
    """Check the job, and size it up."""
    if version != __version__:
        raise LidwatchError(f"a worker has lidwatch {__version__}. Install {version} there too.")
    beacon.tell(0)
    if job.is_rescoring:
        return _scoring(StoredResult(job.path))
    check_input(job.path)
    check_is_replaceable(job.folder)
    if _is_up_to_date(job):
        return Survey(0)
    if not job.overlay and (earlier := reusable_result(job.folder, job.path, job.settings)):
        return _scoring(earlier)
    size = job.path.stat().st_size + 1
    if is_table(job.path):
        return Survey(size * _TABLE_S_PER_BYTE)
    duration_s = open_video(job.path, job.settings.input.fps).facts.stated_duration_s
    if not duration_s or duration_s < 0:
        return Survey(size * _UNTIMED_S_PER_BYTE)
    # An AAM has no points at which two runs fall into step, and an overlay needs one whole run.
    return Survey(duration_s, job.settings.tracking.tracker == "neural" and not job.overlay)


def run_whole(job: Job, progress: analysis.Progress | None) -> Status:
    """Do the job in one go."""
    run = analysis.rescore if job.is_rescoring else partial(analysis.analyze, overlay=job.overlay)
    status: Status = "rescored"
    if not job.is_rescoring:
        check_input(job.path)
        if _is_up_to_date(job):
            return "kept"
        if job.overlay or not reusable_result(job.folder, job.path, job.settings):
            status = "analysed"
    run(
        job.path,
        job.folder,
        settings=job.settings,
        profile=job.profile,
        report=job.report,
        progress=progress,
    )
    shutil.rmtree(_parts_folder(job), ignore_errors=True)
    return status


def run_part(job: Job, starts_s: Sequence[float], number: int, beacon: Beacon) -> None:
    """Track one part of a video. A part that an interrupted run finished is kept."""
    from lidwatch.pipeline.parts import track_part

    start_s, end_s = [*starts_s, inf][number : number + 2]
    file = _part_file(job, start_s, end_s)
    length_s = starts_s[1] - starts_s[0]
    track_part(
        job.path,
        job.settings,
        (start_s, end_s),
        file,
        lambda time_s: beacon.tell(time_s - start_s, length_s),
    )


def join_parts(job: Job, starts_s: Sequence[float], beacon: Beacon) -> Status:
    """Score the tracked parts as one recording."""
    from lidwatch.pipeline.parts import JoinedRecording, OutOfStepError

    files = [_part_file(job, *span_s) for span_s in pairwise([*starts_s, inf])]
    try:
        recording = JoinedRecording(job.path, job.settings, files)
    except (OutOfStepError, FileNotFoundError):  # the latter if the input has changed meanwhile
        return run_whole(job, beacon.tell)
    analysis.write_result(
        recording, job.folder, job.settings, job.profile, report=job.report, progress=beacon.tell
    )
    del recording  # Windows deletes no file that is mapped
    shutil.rmtree(_parts_folder(job), ignore_errors=True)
    return "analysed"


def _is_up_to_date(job: Job) -> bool:
    return is_up_to_date(
        job.folder, job.path, job.settings, job.profile, report=job.report, overlay=job.overlay
    )


def _scoring(result: StoredResult) -> Survey:
    return Survey(_SCORING_SHARE * (result.summary.totals.duration_s + 1))


def _parts_folder(job: Job) -> Path:
    return job.folder.with_name(f".{job.folder.name}.parts")


def _part_file(job: Job, start_s: float, end_s: float) -> Path:
    fingerprint = input_fingerprint(job.path, job.settings)
    return _parts_folder(job) / f"{fingerprint}-{start_s:.3f}-{end_s:.3f}.bin"
