"""What workers run."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import NamedTuple

from lidwatch import __version__
from lidwatch.batch.job import Job, Outcome, Status
from lidwatch.batch.progress_file import ProgressFile
from lidwatch.errors import LidwatchError
from lidwatch.pipeline import analysis
from lidwatch.pipeline.recordings import Recording, StoredRecording, check_input, is_table
from lidwatch.sources.video import open_video
from lidwatch.store.freshness import input_fingerprint, renewal
from lidwatch.store.identity import identify
from lidwatch.store.publishing import check_is_replaceable
from lidwatch.store.result import StoredResult

# Rough costs in seconds of video tracked. They only order the work and drive the progress bar.
_SCORING_SHARE, _TABLE_S_PER_BYTE, _UNTIMED_S_PER_BYTE = 0.03, 2e-5, 5e-6


class Survey(NamedTuple):
    """What a job will take."""

    work_s: float
    """In seconds of video tracked; 0 if the result is up to date."""
    can_split: bool = False


def survey(job: Job, version: str, progress_file: ProgressFile) -> Survey:
    """Check the job, and size it up."""
    if version != __version__:
        raise LidwatchError(f"a worker has lidwatch {__version__}. Install {version} there too.")
    progress_file.tell(0)
    if job.is_rescoring:
        return _scoring(StoredResult(job.path))
    check_input(job.path)
    check_is_replaceable(job.folder)
    needed = renewal(
        job.folder, job.path, job.settings, job.profile, report=job.report, overlay=job.overlay
    )
    if needed != "analysed":
        return _scoring(StoredResult(job.folder)) if needed == "rescored" else Survey(0)
    size = job.path.stat().st_size + 1
    if is_table(job.path):
        return Survey(size * _TABLE_S_PER_BYTE)
    duration_s = open_video(job.path, job.settings.input.fps).facts.stated_duration_s
    if not duration_s or duration_s < 0:
        return Survey(size * _UNTIMED_S_PER_BYTE)
    # An AAM has no points at which two runs fall into step, and an overlay needs one whole run.
    return Survey(duration_s, job.settings.tracking.tracker == "neural" and not job.overlay)


def run_whole(job: Job, progress: analysis.Progress | None) -> Outcome:
    """Do the job in one go."""
    if job.is_rescoring:
        earlier = StoredRecording(StoredResult(job.path))
        settings, profile = earlier.rescoring_with(job.settings, job.profile)
        return _write(
            earlier, replace(job, settings=settings, profile=profile), "rescored", progress
        )
    needed, recording = analysis.recording_to_renew(
        job.path, job.folder, job.settings, job.profile, job.report, job.overlay
    )
    if recording is None:
        return Outcome(job.path, job.folder, needed)
    outcome = _write(recording, job, needed, progress)
    shutil.rmtree(_parts_folder(job), ignore_errors=True)
    return outcome


def run_part(job: Job, starts_s: Sequence[float], number: int, progress_file: ProgressFile) -> None:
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
        lambda time_s: progress_file.tell(time_s - start_s, length_s),
    )


def join_parts(job: Job, starts_s: Sequence[float], progress_file: ProgressFile) -> Outcome:
    """Score the tracked parts as one recording."""
    from lidwatch.pipeline.parts import JoinedRecording, OutOfStepError

    files = [_part_file(job, *span_s) for span_s in pairwise([*starts_s, inf])]
    try:
        recording = JoinedRecording(job.path, job.settings, files)
    except (OutOfStepError, FileNotFoundError):  # the latter if the input has changed meanwhile
        return run_whole(job, progress_file.tell)
    outcome = _write(recording, job, "analysed", progress_file.tell)
    del recording  # Windows deletes no file that is mapped
    shutil.rmtree(_parts_folder(job), ignore_errors=True)
    return outcome


def _write(
    recording: Recording, job: Job, status: Status, progress: analysis.Progress | None
) -> Outcome:
    options = (job.settings, job.profile, job.report, job.overlay, progress)
    folder = analysis.write_result(recording, job.folder, *options, may_go_beside=True)
    return Outcome(job.path, folder, status)


def _scoring(result: StoredResult) -> Survey:
    return Survey(_SCORING_SHARE * (result.summary.totals.duration_s + 1))


def _parts_folder(job: Job) -> Path:
    return job.folder.with_name(f".{job.folder.name}.parts")


def _part_file(job: Job, start_s: float, end_s: float) -> Path:
    fingerprint = input_fingerprint(job.path, identify(job.path), job.settings)
    return _parts_folder(job) / f"{fingerprint}-{start_s:.3f}-{end_s:.3f}.bin"
