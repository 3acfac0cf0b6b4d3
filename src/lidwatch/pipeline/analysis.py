"""Analysing one recording into a result folder."""

import csv
import platform
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from math import isfinite
from pathlib import Path

from lidwatch import __version__
from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.scorer import Scorer, Update
from lidwatch.analysis.signals import Profile, load_profile
from lidwatch.errors import LidwatchError
from lidwatch.output.result import Result
from lidwatch.output.verdict import clock
from lidwatch.pipeline.recordings import Recording, StoredRecording, check_input, open_recording
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import Settings
from lidwatch.sources.video import Video, open_video
from lidwatch.storage import write_atomically
from lidwatch.store import folder as files
from lidwatch.store.folder import Summary
from lidwatch.store.freshness import is_up_to_date, reusable_result, scoring_fingerprint
from lidwatch.store.log import StoredObservations
from lidwatch.store.naming import plain_name
from lidwatch.store.publishing import check_is_replaceable, publishing
from lidwatch.store.writer import ResultWriter

Progress = Callable[[float, float | None], None]
"""Told the seconds of recording done, and the stated total if there is one."""
MIN_CALIBRATION_S = 2.0


def analyze(
    path: Path | str,
    out: Path | str | None = None,
    *,
    settings: Settings | None = None,
    profile: Profile | Path | str | None = None,
    report: bool | None = None,
    overlay: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Analyse a video, a folder of images or a table of eye openings.

    `out` is the result folder itself. A result there is kept if it is up to date, and scored again
    without tracking if only the scoring differs. Without `out` the files are temporary and last
    as long as the result does, and no report is made unless `report` asks for one.
    """
    path, settings, given = Path(path), settings or Settings(), as_profile(profile)
    report = out is not None if report is None else report

    def write(folder: Path) -> None:
        check_input(path)
        check_is_replaceable(folder)
        if is_up_to_date(folder, path, settings, given, report=report, overlay=overlay):
            return
        recording: Recording
        if earlier := reusable_result(folder, path, settings):
            is_drawn = overlay and earlier.summary.input.is_video
            video = open_video(path, settings.input.fps) if is_drawn else None
            recording = StoredRecording(earlier, video)
        else:
            recording = open_recording(path, settings)
        write_result(
            recording, folder, settings, given, report=report, overlay=overlay, progress=progress
        )

    return _result_of(write, out, plain_name(path))


def rescore(
    result: Result | Path | str,
    out: Path | str | None = None,
    *,
    settings: Settings | None = None,
    profile: Profile | Path | str | None = None,
    report: bool | None = None,
    progress: Progress | None = None,
) -> Result:
    """Score a result's stored observations again. The video is not needed.

    The result's own settings and given profile hold unless others are given. Its `input` and
    `tracking` settings cannot change. `out` is as for `analyze`, and may be the result's folder.
    """
    earlier = result if isinstance(result, Result) else Result(result)
    own, settings = earlier.summary.settings, settings or earlier.summary.settings
    fixed = {"input": own.input, "tracking": own.tracking}
    for name, section in fixed.items():
        if getattr(settings, name) not in (section, type(section)()):
            raise LidwatchError(
                f"{earlier.folder}: other {name} settings need the recording. Analyse it again."
            )
    write = partial(
        write_result,
        StoredRecording(earlier),
        settings=settings.model_copy(update=fixed),
        profile=as_profile(profile) or earlier.summary.given_profile,
        report=out is not None if report is None else report,
        progress=progress,
    )
    return _result_of(write, out, plain_name(earlier.folder))


def as_profile(profile: Profile | Path | str | None) -> Profile | None:
    """The profile itself, if its file was given."""
    return load_profile(profile) if isinstance(profile, Path | str) else profile


def calibrate(
    path: Path | str, settings: Settings | None = None, progress: Progress | None = None
) -> Profile:
    """The profile of a rested person who looks at the road for most of a recording."""
    settings = settings or Settings()
    recording = open_recording(Path(path), settings)
    scorer = Scorer(settings, recording.source)
    for _ in _in_real_time(recording, scorer, progress):
        pass
    profile = max(
        (segment.profile for segment in scorer.segments), key=lambda own: own.learnt_from_s
    )
    open_s = profile.learnt_from_s * (1 - scorer.totals().perclos)
    if not open_s >= max(MIN_CALIBRATION_S, profile.learnt_from_s / 2):
        raise LidwatchError(
            f"{path}: the eyes were not seen open for long enough to learn them. "
            "Record a minute of the rested person looking ahead."
        )
    return profile


def write_result(
    recording: Recording,
    folder: Path,
    settings: Settings,
    profile: Profile | None = None,
    *,
    report: bool = True,
    overlay: bool = False,
    progress: Progress | None = None,
) -> None:
    """Score a recording twice: for the alerts as in the cab, then for the rest with hindsight."""
    check_is_replaceable(folder)
    first = Scorer(settings, recording.source, profile)
    with publishing(folder) as draft:
        with ResultWriter(draft, recording.source) as writer:
            for update in _in_real_time(recording, first, progress):
                for signals in update.signals:
                    writer.add_observations(signals.observations)
                writer.add_alerts(update.alerts)
            writer.sync()
            second = Scorer(settings, recording.source, hindsight=first.segments)
            write_measures(StoredObservations(draft / files.OBSERVATIONS), second, writer)
            writer.sync()
        facts, notes = recording.facts()
        summary = summarise(writer, second, settings, facts, notes)
        recipe = scoring_fingerprint(settings, profile)
        summary = summary.model_copy(
            update={"given_profile": profile, "scoring_fingerprint": recipe}
        )
        if overlay and recording.video:
            _write_overlay(recording.video, draft, summary)
        if report:
            from lidwatch.output.report import write_report

            write_report(draft, summary)
        write_atomically(draft / files.SUMMARY, summary.model_dump_json(indent=2) + "\n")


def summarise(
    writer: ResultWriter,
    scorer: Scorer,
    settings: Settings,
    facts: files.InputFacts,
    notes: list[str],
) -> Summary:
    """The summary of what `scorer` found and `writer` wrote."""
    changes = [
        f"At {clock(segment.start_s)} the driver or their glasses changed, "
        "and the levels were learnt again."
        for segment in scorer.segments[1:]
    ]
    return Summary(
        totals=writer.totals(scorer.frames, scorer.totals()),
        notes=list(dict.fromkeys(notes + changes)),
        input=facts,
        settings=settings,
        profile=scorer.segments,
        versions={"lidwatch": __version__, "python": platform.python_version()},
    )


def _result_of(write: Callable[[Path], None], out: Path | str | None, name: str) -> Result:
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


def _in_real_time(
    recording: Recording, scorer: Scorer, progress: Progress | None
) -> Iterator[Update]:
    for block in recording.blocks():
        yield scorer.push(block)
        if progress:
            progress(scorer.end_s, recording.duration_s)
    yield scorer.finish()


def write_measures(observations: StoredObservations, scorer: Scorer, writer: ResultWriter) -> None:
    """Write the frames, windows and events that `scorer` makes of `observations`."""
    events = []
    for block in observations.blocks():
        update = scorer.push(block)
        writer.add_frames(update.signals)
        writer.add_windows(update.windows)
        events += update.events
    update = scorer.finish()
    writer.add_windows(update.windows)
    writer.add_events(sorted(events + update.events, key=lambda event: event.start_s))


def _write_overlay(video: Video, folder: Path, summary: Summary) -> None:
    from lidwatch.output.overlay import OverlayFrame, write_overlay

    # Tracking again costs a fraction of the encoding, and spares every result the mask's units.
    tracker = make_tracker(summary.settings.tracking, video)

    def frames() -> Iterator[OverlayFrame]:
        with (folder / files.FRAMES).open(encoding="utf-8") as table:
            for frame, row in zip(video.frames(), csv.DictReader(table), strict=True):
                is_found = isfinite(tracker.observe(frame).yaw_deg)
                eye, mouth = (
                    float(row[name] or "nan") for name in ("eye_openness", "mouth_openness")
                )
                yield OverlayFrame(
                    frame.time_s, frame.bgr(), tracker.mask_fit() if is_found else None, eye, mouth
                )

    alerts = list(files.read_rows(folder / files.ALERTS, Alert))
    write_overlay(folder / files.OVERLAY, frames(), tracker.rig, alerts)
