"""Analysing one recording into a result folder."""

import logging
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

from lidwatch.analysis.analyser import Update
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.analysis.signals import Profile, ProfileSegment
from lidwatch.errors import LidwatchError
from lidwatch.output.result import Result
from lidwatch.pipeline.inputs import check_input, chunks_of
from lidwatch.pipeline.options import (
    PartOptions,
    RecordingOptions,
    TimingOptions,
    check_names,
    settings_for,
    study_facts_for,
)
from lidwatch.pipeline.options import as_profile as as_profile
from lidwatch.pipeline.recordings import (
    Recording,
    StoredRecording,
    TrackedRecording,
    open_recording,
)
from lidwatch.pipeline.shifts import Replayed
from lidwatch.pipeline.sounded import judge_shifts
from lidwatch.settings import Settings
from lidwatch.store import folder as files
from lidwatch.store.finalize import SEVERAL_FACES, finalize
from lidwatch.store.freshness import Renewal, Request, renewal, with_earlier_labels
from lidwatch.store.log import LogWriter
from lidwatch.store.naming import plain_name
from lidwatch.store.publishing import check_is_replaceable, drafting, publish
from lidwatch.store.result import StoredResult
from lidwatch.store.summary import Provenance, write_summary
from lidwatch.wording import clock

Progress = Callable[[float, float | None], None]
"""Told the seconds of recording done, and the stated total if there is one."""
MIN_CALIBRATION_S = 2.0
_log = logging.getLogger(__name__)


Paths = Iterable[Path | str] | Path | str


def analyze(
    path: Paths,
    out: Path | str | None = None,
    *,
    settings: Settings | None = None,
    profile: Profile | Path | str | None = None,
    report: bool | None = None,
    overlay: bool = False,
    progress: Progress | None = None,
    join: bool = False,
    **options: Unpack[RecordingOptions],
) -> Result:
    """Analyse a video, a folder of images or a table of eye openings.

    Args:
        path: The recording, or a list of its chunks in order.
        out: The result folder itself. This recording's result there is kept if it is up to date,
            and scored again without tracking if only the scoring differs. Any other result there
            is moved to a folder beside it. Without `out` the files last as long as the result.
        settings: From `load_settings`.
        profile: The person's rested levels, from `calibrate`, or their file.
        report: Whether to write report.html. By default it is written if there is an `out`.
        overlay: Whether to write overlay.mp4, which shows the face.
        progress: Is told the seconds that are done, and the total if that is known.
        join: Whether a folder's videos are the chunks of one recording.
        **options: `start`, `end`, `region`, `stream` and `rotate` choose a part. `markers`, `sync`
            and `start_time` give blocks and clocks. See `PartOptions` and `TimingOptions`.

    Example:
        ```python
        result = lidwatch.analyze("drive.mp4", start="1:00", markers="blocks.tsv")
        print(result.summary.totals.perclos, result.blocks)
        ```
    """
    check_names(options, RecordingOptions)
    paths, report = chunks_of(as_paths(path), join), out is not None if report is None else report
    study = study_facts_for(options)
    request = Request(settings_for(settings, options), as_profile(profile), study, report, overlay)
    return _result_of(
        lambda folder: renew(paths, folder, request, progress), out, plain_name(paths[0])
    )


def rescore(
    result: Result | Path | str,
    out: Path | str | None = None,
    *,
    settings: Settings | None = None,
    profile: Profile | Path | str | None = None,
    report: bool | None = None,
    progress: Progress | None = None,
    labels: Paths | None = None,
    **options: Unpack[TimingOptions],
) -> Result:
    """Score a result's stored observations again. The video is not needed.

    The result's own settings, profile, labels, markers and clocks hold unless others are given.
    Its `input` and `tracking` settings cannot change.

    Args:
        result: A result, or its folder.
        out: As for `analyze`. It may be the result's own folder.
        settings: From `load_settings`.
        profile: The person's rested levels, or their file.
        report: Whether to write report.html. By default it is written if there is an `out`.
        progress: Is told the seconds that are done, and the total.
        labels: Files or folders of labels, which correct the events and all that follows.
        **options: `markers`, `sync` and `start_time`. See `TimingOptions`.

    Example:
        ```python
        corrected = lidwatch.rescore("results/drive", "corrected/drive", labels="labels.csv")
        ```
    """
    check_names(options, TimingOptions)
    result, study = (
        result if isinstance(result, Result) else Result(result),
        study_facts_for(options),
    )
    if labels:
        from lidwatch.pipeline.labelling import find_labels

        found, _ = find_labels([result], as_paths(labels))
        study = study.model_copy(update={"labels": found.get(result.folder)})
    earlier, report = StoredRecording(result), out is not None if report is None else report
    wanted = Request(settings or result.summary.settings, as_profile(profile), study, report)
    request = earlier.rescoring_with(wanted)
    replayed = judge_shifts([(result, request)]).get(result.folder)
    return _result_of(
        lambda folder: write_result(earlier, folder, request, progress, replayed=replayed),
        out,
        plain_name(earlier.folder),
    )


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list that is not empty."""
    named = [Path(paths)] if isinstance(paths, os.PathLike | str) else list(map(Path, paths))
    if not named:
        raise LidwatchError("No input was given. Name at least one file or folder.")
    return named


def calibrate(
    path: Paths,
    settings: Settings | None = None,
    progress: Progress | None = None,
    *,
    join: bool = False,
    **options: Unpack[PartOptions],
) -> Profile:
    """The profile of a rested person who looks at the road for most of a recording.

    Of several people it is that of the one who was in the seat longest, and a warning is logged.

    Args:
        path: The recording, or a list of its chunks in order. A minute is enough.
        settings: From `load_settings`.
        progress: Is told the seconds that are done, and the total if that is known.
        join: Whether a folder's videos are the chunks of one recording.
        **options: `start`, `end`, `region`, `stream` and `rotate`. See `PartOptions`.

    Example:
        ```python
        profile = lidwatch.calibrate("rested.mp4", start="1:00", end="4:00")
        result = lidwatch.analyze("night.mp4", profile=profile)
        ```
    """
    check_names(options, PartOptions)
    settings, paths = settings_for(settings, options), chunks_of(as_paths(path), join)
    recording = open_recording(paths, settings)
    analyser, has_company = (
        OnlineAnalyser(settings, recording.source, None, recording.start_s),
        False,
    )
    for update in _online(recording, analyser, progress):
        has_company |= any((own.observations["faces"] > 1).any() for own in update.signals)
    segments, longest = analyser.drivers.offline_segments()
    profile, start_s = segments[longest[0]].profile, segments[longest[0]].start_s
    open_s = profile.learnt_from_s * (1 - analyser.totals().perclos)
    if not open_s >= max(MIN_CALIBRATION_S, profile.learnt_from_s / 2):
        raise LidwatchError(
            f"{paths[0]}: the eyes were not seen open for long enough to learn them. "
            "Record a minute of the rested person looking ahead."
        )
    if analyser.drivers.count > 1:
        _log.warning(
            f"There were {analyser.drivers.count} people in the seat, or changes of glasses. The "
            f"profile is of the one who stayed longest, first seen at {clock(start_s)}."
        )
    if has_company:
        _log.warning(SEVERAL_FACES)
    return profile


def renew(
    paths: Sequence[Path],
    folder: Path,
    request: Request,
    progress: Progress | None = None,
    *,
    may_go_beside: bool = False,
) -> tuple[Renewal, Path]:
    """Bring `folder` up to date for these chunks. Gives what that took, and where the result is."""
    needed, request = survey_folder(paths, folder, request)
    if needed == "kept":
        return needed, folder
    recording = (
        open_recording(paths, request.settings)
        if needed == "analysed"
        else StoredRecording(StoredResult(folder))
    )
    return needed, write_result(recording, folder, request, progress, may_go_beside=may_go_beside)


def survey_folder(paths: Sequence[Path], folder: Path, request: Request) -> tuple[Renewal, Request]:
    """What `folder` needs to be up to date, and the request with the labels that it has."""
    for path in paths:
        check_input(path)
    check_is_replaceable(folder)
    request = with_earlier_labels(request, folder, paths[0])
    return renewal(folder, paths, request), request


def write_result(
    recording: Recording,
    folder: Path,
    request: Request,
    progress: Progress | None = None,
    *,
    may_go_beside: bool = False,
    replayed: Replayed | None = None,
) -> Path:
    """Log a recording as the online analyser meets it, finalize the log, and `publish` that.

    A monitor's folder comes `replayed`, as its analyser had a history.
    """
    check_is_replaceable(folder)
    overlaid = recording if request.overlay and isinstance(recording, TrackedRecording) else None
    with drafting(folder) as draft, ExitStack() as scratch:
        if overlaid:
            overlaid.keep_masks_in(scratch.enter_context(tempfile.TemporaryFile(dir=draft.parent)))
        extra = [files.VEHICLE] if recording.vehicle else []
        with LogWriter(draft, recording.source, recording.id.content_id, extra) as log:
            if recording.vehicle:
                log.add_rows(files.VEHICLE, recording.vehicle)
            profile = (
                _log_replayed(log, recording, replayed)
                if replayed
                else _log_online(log, recording, request, progress)
            )
            log.sync()
        facts, notes = recording.facts()
        provenance = Provenance(
            input=facts,
            notes=[*notes, *(replayed.notes if replayed else ())],
            settings=request.settings,
            profile=profile,
            given_profile=request.profile,
            study=request.study,
        )
        complete_draft(draft, provenance, request.report, overlaid)
        return publish(draft, folder, recording.id, may_go_beside)


def complete_draft(
    draft: Path,
    provenance: Provenance,
    report: bool = True,
    overlaid: TrackedRecording | None = None,
) -> None:
    """Make a finished result of the folder that holds a log, with an overlay of `overlaid`."""
    summary = finalize(draft, provenance)
    if provenance.study.labels:
        from lidwatch.pipeline.labelling import correct

        summary = correct(draft, provenance, summary)
    if overlaid:
        from lidwatch.output.overlay import write_result_overlay

        shut_level = provenance.settings.events.shut_level
        write_result_overlay(draft, overlaid.masked_frames(), overlaid.rig, shut_level)
    if report:
        from lidwatch.output.report import write_report

        write_report(draft, summary)
    write_summary(draft, summary)


def _result_of(write: Callable[[Path], object], out: Path | str | None, name: str) -> Result:
    """What `write` puts in `out`, or in a folder that is deleted along with the result."""
    if out is not None:
        write(Path(out))
        return Result(out)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lidwatch-")))
        write(folder / name)
        result = Result(folder / name)
        weakref.finalize(result, cleanup.pop_all().close)
    return result


def _log_online(
    log: LogWriter, recording: Recording, request: Request, progress: Progress | None
) -> list[ProfileSegment]:
    analyser = OnlineAnalyser(
        request.settings, recording.source, request.profile, recording.start_s
    )
    for update in _online(recording, analyser, progress):
        log.add_observations(own.observations for own in update.signals)
        log.add_rows(files.EPISODES, update.episodes)
        log.add_rows(files.ALERTS, update.alerts)
    return analyser.drivers.offline_segments()[0]


def _log_replayed(log: LogWriter, recording: Recording, replayed: Replayed) -> list[ProfileSegment]:
    for block in recording.blocks():
        log.add_observations([block])
    log.add_rows(files.EPISODES, replayed.episodes)
    log.add_rows(files.ALERTS, replayed.alerts)
    return replayed.profile


def _online(
    recording: Recording, analyser: OnlineAnalyser, progress: Progress | None
) -> Iterator[Update]:
    start_s, due_s = recording.start_s, recording.end_s
    for update in analyser.run(recording.blocks(), recording.vehicle):
        yield update
        if progress:
            progress(analyser.end_s - start_s, due_s and due_s - start_s)
