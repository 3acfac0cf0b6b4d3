"""Analysing one recording into a result folder."""

import logging
import tempfile
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from math import isfinite
from pathlib import Path

from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.analyser import Update
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.analysis.signals import Profile, load_profile
from lidwatch.errors import LidwatchError
from lidwatch.output.result import Result
from lidwatch.pipeline.recordings import Recording, StoredRecording, check_input, open_recording
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import Settings
from lidwatch.sources.video import Video
from lidwatch.store import folder as files
from lidwatch.store.finalize import SEVERAL_FACES, finalize
from lidwatch.store.freshness import Renewal, renewal
from lidwatch.store.log import LogWriter
from lidwatch.store.naming import plain_name
from lidwatch.store.publishing import check_is_replaceable, drafting, publish
from lidwatch.store.result import StoredResult
from lidwatch.store.summary import Provenance, write_summary
from lidwatch.store.tables import read_columns, read_rows
from lidwatch.wording import clock

Progress = Callable[[float, float | None], None]
"""Told the seconds of recording done, and the stated total if there is one."""
MIN_CALIBRATION_S = 2.0
_ROUNDING_S = 1e-5  # of a table's times
_log = logging.getLogger(__name__)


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

    `out` is the result folder itself. This recording's result there is kept if it is up to date,
    and scored again without tracking if only the scoring differs. Any other result there is moved
    to a folder beside it. Without `out` the files are temporary and last as long as the result
    does, and no report is made unless `report` asks for one.
    """
    path, settings, given = Path(path), settings or Settings(), as_profile(profile)
    report = out is not None if report is None else report

    def write(folder: Path) -> None:
        _, recording = recording_to_renew(path, folder, settings, given, report, overlay)
        if recording:
            write_result(recording, folder, settings, given, report, overlay, progress)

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
    earlier = StoredRecording(result if isinstance(result, Result) else Result(result))
    settings, given = earlier.rescoring_with(settings, as_profile(profile))
    report = out is not None if report is None else report
    return _result_of(
        lambda folder: write_result(earlier, folder, settings, given, report, progress=progress),
        out,
        plain_name(earlier.folder),
    )


def as_profile(profile: Profile | Path | str | None) -> Profile | None:
    """The profile itself, if its file was given."""
    return load_profile(profile) if isinstance(profile, Path | str) else profile


def calibrate(
    path: Path | str, settings: Settings | None = None, progress: Progress | None = None
) -> Profile:
    """The profile of a rested person who looks at the road for most of a recording.

    Of several people it is that of the one who was in the seat longest, and a warning is logged.
    """
    settings = settings or Settings()
    recording = open_recording(Path(path), settings)
    analyser, has_company = OnlineAnalyser(settings, recording.source), False
    for update in _online(recording, analyser, progress):
        has_company |= any((own.observations["faces"] > 1).any() for own in update.signals)
    segments, longest = analyser.drivers.offline_segments()
    profile, start_s = segments[longest[0]].profile, segments[longest[0]].start_s
    open_s = profile.learnt_from_s * (1 - analyser.totals().perclos)
    if not open_s >= max(MIN_CALIBRATION_S, profile.learnt_from_s / 2):
        raise LidwatchError(
            f"{path}: the eyes were not seen open for long enough to learn them. "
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


def recording_to_renew(
    path: Path,
    folder: Path,
    settings: Settings,
    profile: Profile | None,
    report: bool,
    overlay: bool,
) -> tuple[Renewal, Recording | None]:
    """What `folder` needs to be up to date for the input at `path`, and what to make that from."""
    check_input(path)
    check_is_replaceable(folder)
    needed = renewal(folder, path, settings, profile, report=report, overlay=overlay)
    if needed == "analysed":
        return needed, open_recording(path, settings)
    return needed, StoredRecording(StoredResult(folder)) if needed == "rescored" else None


def write_result(
    recording: Recording,
    folder: Path,
    settings: Settings,
    profile: Profile | None = None,
    report: bool = True,
    overlay: bool = False,
    progress: Progress | None = None,
    *,
    may_go_beside: bool = False,
) -> Path:
    """Log a recording as the online analyser meets it, finalize the log, and `publish` that."""
    check_is_replaceable(folder)
    analyser = OnlineAnalyser(settings, recording.source, profile)
    with drafting(folder) as draft:
        extra = [files.VEHICLE] if recording.vehicle else []
        with LogWriter(draft, recording.source, recording.id.content_id, extra) as log:
            if recording.vehicle:
                log.add_rows(files.VEHICLE, recording.vehicle)
            for update in _online(recording, analyser, progress):
                log.add_observations(update.signals)
                log.add_rows(files.EPISODES, update.episodes)
                log.add_rows(files.ALERTS, update.alerts)
            log.sync()
        facts, notes = recording.facts()
        provenance = Provenance(
            input=facts,
            notes=notes,
            settings=settings,
            profile=analyser.drivers.offline_segments()[0],
            given_profile=profile,
        )
        complete_draft(draft, provenance, report, recording.video if overlay else None)
        return publish(draft, folder, recording.id, may_go_beside)


def complete_draft(
    draft: Path, provenance: Provenance, report: bool = True, overlaid: Video | None = None
) -> None:
    """Make a finished result of the folder that holds a log, with an overlay of `overlaid`."""
    summary = finalize(draft, provenance)
    if overlaid:
        _write_overlay(overlaid, draft, provenance.settings)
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


def _online(
    recording: Recording, analyser: OnlineAnalyser, progress: Progress | None
) -> Iterator[Update]:
    changes = deque(recording.vehicle)
    for block in recording.blocks():
        while changes and (
            at := block["time_s"].searchsorted(changes[0].time_s - _ROUNDING_S)
        ) < len(block):
            yield analyser.push(block[:at])
            analyser.policy.vehicle, block = changes.popleft().vehicle, block[at:]
        yield analyser.push(block)
        if progress:
            progress(analyser.end_s, recording.duration_s)
    yield analyser.finish()


def _write_overlay(video: Video, folder: Path, settings: Settings) -> None:
    from lidwatch.output.overlay import OverlayFrame, write_overlay

    # Tracking again costs a fraction of the encoding, and spares every result the mask's units.
    tracker = make_tracker(settings.tracking, video)

    def frames() -> Iterator[OverlayFrame]:
        rows = read_columns(folder / files.FRAMES, {"eye_openness": float, "mouth_openness": float})
        # A file that was cut short has a last row with no frame.
        for frame, (eye, mouth) in zip(video.frames(), rows, strict=False):
            is_found = isfinite(tracker.observe(frame).yaw_deg)
            fit = tracker.mask_fit() if is_found else None
            yield OverlayFrame(frame.time_s, frame.bgr(), fit, eye, mouth)

    alerts = list(read_rows(folder / files.ALERTS, Alert))
    write_overlay(folder / files.OVERLAY, frames(), tracker.rig, alerts)
