"""Whether a result still answers for its input, settings and profile, and for this version."""

from pathlib import Path
from typing import Literal

from lidwatch import __version__
from lidwatch.analysis import SCORING_REVISION
from lidwatch.analysis.signals import Profile
from lidwatch.errors import LidwatchError
from lidwatch.models.bundled import measurement_id
from lidwatch.settings import Settings, settings_from_stored
from lidwatch.store import folder as files
from lidwatch.store.identity import RecordingId, digest, identify, listing
from lidwatch.store.result import StoredResult
from lidwatch.store.summary import Summary, digests_of

Renewal = Literal["kept", "rescored", "analysed"]


def input_fingerprint(path: Path, recording: RecordingId, settings: Settings) -> str:
    """A digest of all that decides the raw observations of the input at `path`."""
    tracking = settings.tracking
    return digest(
        __version__,
        measurement_id(),
        recording.content_id,
        # The id samples a long video, so it could miss a repair.
        [file.stat().st_mtime_ns for file in (listing(path) if path.is_dir() else [path])],
        settings.input.model_dump_json(),
        tracking.model_dump_json(exclude={"model", "mask"}),
        _contents(tracking.model),
        _contents(tracking.mask),
    )


def scoring_fingerprint(settings: Settings, profile: Profile | None) -> str:
    """A digest of all that turns raw observations into a result."""
    not_scoring = {"input": True, "tracking": True, "windows": {"drowsiness_model"}}
    return digest(
        SCORING_REVISION,
        settings.model_dump_json(exclude=not_scoring),  # type: ignore[arg-type]
        _contents(settings.windows.drowsiness_model),
        profile and profile.model_dump_json(),
    )


def renewal(
    folder: Path,
    path: Path,
    settings: Settings,
    profile: Profile | None = None,
    *,
    report: bool = False,
    overlay: bool = False,
) -> Renewal:
    """What must be done for `folder` to hold what analysing `path` so would put there."""
    try:
        result = StoredResult(folder)
        fingerprint = input_fingerprint(path, identify(path), settings)
    except (LidwatchError, OSError):
        return "analysed"
    summary = result.summary
    if summary.input.fingerprint != fingerprint or not result.has_all_observations():
        return "analysed"
    is_drawn = overlay and summary.input.is_video
    wanted = [*files.TABLES, *[files.REPORT] * report, *[files.OVERLAY] * is_drawn]
    is_whole = all((folder / name).is_file() for name in wanted)
    if is_whole and summary.scoring_fingerprint == scoring_fingerprint(settings, profile):
        return "kept"
    return "analysed" if is_drawn else "rescored"


def staleness(summary: Summary) -> list[str]:
    """Why this version would not give the same result, if it would not."""
    notes = []
    if summary.input.measurement_id != measurement_id():
        cure = "Analyse the recording again to renew it."
        notes.append(f"This result is stale: another version of lidwatch measured it. {cure}")
    elif summary.versions.get("scoring") != str(SCORING_REVISION):
        cure = "`lidwatch rescore` renews it."
        notes.append(f"This result is stale: another version of lidwatch scored it. {cure}")
    if unknown := settings_from_stored(summary.stored_settings)[1]:
        notes.append(f"This version does not take its settings {', '.join(unknown)}.")
    return notes


def _contents(model: Path | None) -> list[str] | None:
    # Whatever loads a missing model says so.
    return [*digests_of(model.parent, [model.name]).values()] if model else None
