"""What workers run."""

import shutil
from collections.abc import Sequence
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import NamedTuple

from lidwatch import __version__
from lidwatch.batch.job import Job, Outcome
from lidwatch.batch.progress_file import ProgressFile
from lidwatch.errors import LidwatchError
from lidwatch.pipeline import analysis
from lidwatch.pipeline.inputs import is_table
from lidwatch.pipeline.recordings import StoredRecording
from lidwatch.store.freshness import input_fingerprint, with_earlier_labels
from lidwatch.store.result import StoredResult
from lidwatch.tracking.footage import open_footage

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
    needed, request = analysis.survey_folder(job.paths, job.folder, job.request)
    if needed != "analysed":
        return _scoring(StoredResult(job.folder)) if needed == "rescored" else Survey(0)
    size = sum(path.stat().st_size for path in job.paths) + 1
    if is_table(job.path):
        return Survey(size * _TABLE_S_PER_BYTE)
    length_s = open_footage(job.paths, request.settings).facts.stated_length_s
    if not 0 < length_s < inf:
        return Survey(size * _UNTIMED_S_PER_BYTE)
    # An AAM has no points at which two runs fall into step, and an overlay needs one whole run.
    return Survey(length_s, request.settings.tracking.tracker == "neural" and not request.overlay)


def run_whole(job: Job, progress: analysis.Progress | None) -> Outcome:
    """Do the job in one go."""
    if job.is_rescoring:
        earlier = StoredRecording(StoredResult(job.path))
        request = earlier.rescoring_with(job.request)
        folder = analysis.write_result(
            earlier, job.folder, request, progress, may_go_beside=True, replayed=job.replayed
        )
        return Outcome(job.path, folder, "rescored")
    needed, folder = analysis.renew(
        job.paths, job.folder, job.request, progress, may_go_beside=job.may_go_beside
    )
    shutil.rmtree(_parts_folder(job), ignore_errors=True)
    return Outcome(job.path, folder, needed)


def run_part(job: Job, starts_s: Sequence[float], number: int, progress_file: ProgressFile) -> None:
    """Track one part of a video. A part that an interrupted run finished is kept."""
    from lidwatch.pipeline.parts import track_part

    start_s, end_s = [*starts_s, inf][number : number + 2]
    file = _part_file(job, start_s, end_s)
    length_s = starts_s[1] - starts_s[0]
    track_part(
        job.paths,
        job.request.settings,
        (start_s, end_s),
        file,
        lambda time_s: progress_file.tell(time_s - start_s, length_s),
    )


def join_parts(job: Job, starts_s: Sequence[float], progress_file: ProgressFile) -> Outcome:
    """Score the tracked parts as one recording."""
    from lidwatch.pipeline.parts import MergedRecording, OutOfStepError

    files = [_part_file(job, *span_s) for span_s in pairwise([*starts_s, inf])]
    try:
        recording = MergedRecording(job.paths, job.request.settings, files)
    except (OutOfStepError, FileNotFoundError):  # the latter if the input has changed meanwhile
        return run_whole(job, progress_file.tell)
    request, tell = with_earlier_labels(job.request, job.folder, job.path), progress_file.tell
    folder = analysis.write_result(
        recording, job.folder, request, tell, may_go_beside=job.may_go_beside
    )
    del recording  # Windows deletes no file that is mapped
    shutil.rmtree(_parts_folder(job), ignore_errors=True)
    return Outcome(job.path, folder, "analysed")


def _scoring(result: StoredResult) -> Survey:
    return Survey(_SCORING_SHARE * (result.summary.totals.duration_s + 1))


def _parts_folder(job: Job) -> Path:
    return job.folder.with_name(f".{job.folder.name}.parts")


def _part_file(job: Job, start_s: float, end_s: float) -> Path:
    fingerprint = input_fingerprint(job.paths, job.request.settings)
    return _parts_folder(job) / f"{fingerprint}-{start_s:.3f}-{end_s:.3f}.bin"
