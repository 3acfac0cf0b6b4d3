"""Whether a result still answers for its input, settings and profile, and for this version."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from lidwatch import __version__
from lidwatch.analysis import SCORING_REVISION
from lidwatch.analysis.signals import Profile
from lidwatch.errors import LidwatchError
from lidwatch.models.bundled import measurement_id
from lidwatch.settings import Settings, settings_from_stored
from lidwatch.store import folder as files
from lidwatch.store.identity import RecordingId, are_apart, digest, identify, listing, recording_of
from lidwatch.store.result import StoredResult
from lidwatch.store.study import StudyFacts
from lidwatch.store.summary import Summary, digests_of

Renewal = Literal["kept", "rescored", "analysed"]


@dataclass(frozen=True)
class Request:
    """How a result is to be made."""

    settings: Settings
    profile: Profile | None = None
    study: StudyFacts = field(default_factory=StudyFacts)
    report: bool = False
    overlay: bool = False


def input_fingerprint(
    paths: Sequence[Path], settings: Settings, chunks: Sequence[RecordingId] = ()
) -> str:
    """A digest of all that decides the raw observations. `chunks` spares identifying `paths`."""
    tracking = settings.tracking
    return digest(
        __version__,
        measurement_id(),
        [chunk.content_id for chunk in chunks or map(identify, paths)],
        # The id samples a long video, so it could miss a repair.
        [
            file.stat().st_mtime_ns
            for path in paths
            for file in (listing(path) if path.is_dir() else [path])
        ],
        settings.input.model_dump_json(),
        tracking.model_dump_json(exclude={"model", "mask"}),
        _contents(tracking.model),
        _contents(tracking.mask),
    )


def scoring_fingerprint(settings: Settings, profile: Profile | None, study: StudyFacts) -> str:
    """A digest of all that turns raw observations into a result."""
    not_scoring = {"input": True, "tracking": True, "windows": {"drowsiness_model"}}
    return digest(
        SCORING_REVISION,
        settings.model_dump_json(exclude=not_scoring),  # type: ignore[arg-type]
        _contents(settings.windows.drowsiness_model),
        profile and profile.model_dump_json(),
        study.model_dump_json(),
    )


def with_earlier_labels(request: Request, folder: Path, path: Path) -> Request:
    """`request` with the labels that the recording's result in `folder` has, so none is lost."""
    with suppress(LidwatchError, OSError):
        result = StoredResult(folder)
        earlier = result.summary.study.labels
        if earlier and identify(path).matches(recording_of(result)):
            study = StudyFacts(labels=earlier).updated(request.study)
            is_apart = are_apart(result.summary.settings.input, request.settings.input)
            return request if is_apart else replace(request, study=study)
    return request


def renewal(folder: Path, paths: Sequence[Path], request: Request) -> Renewal:
    """What must be done for `folder` to hold what analysing these chunks so would put there."""
    try:
        result = StoredResult(folder)
        fingerprint = input_fingerprint(paths, request.settings)
    except (LidwatchError, OSError):
        return "analysed"
    summary = result.summary
    if summary.input.fingerprint != fingerprint or not result.has_all_observations():
        return "analysed"
    is_drawn = request.overlay and summary.input.is_video
    wanted = [*files.TABLES, *[files.REPORT] * request.report, *[files.OVERLAY] * is_drawn]
    wanted += [files.BLOCKS] * (request.study.markers is not None)
    is_whole = all((folder / name).is_file() for name in wanted)
    scoring = scoring_fingerprint(request.settings, request.profile, request.study)
    if is_whole and summary.scoring_fingerprint == scoring:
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
