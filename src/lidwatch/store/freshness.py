"""Whether a result still answers for its input, settings and profile."""

import hashlib
import os
from pathlib import Path

from lidwatch import __version__
from lidwatch.analysis import SCORING_REVISION
from lidwatch.analysis.signals import Profile
from lidwatch.errors import LidwatchError
from lidwatch.models.bundled import measurement_id
from lidwatch.settings import Settings
from lidwatch.store import folder as files
from lidwatch.store.folder import StoredResult

_SAMPLE_BYTES = 65_536


def content_sample(path: Path) -> str:
    """A digest that a copy shares: of the size and both ends, as reading it all is slow."""
    if path.is_dir():
        return _digest([(name, size) for name, size, _ in _listing(path)])
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
        file.seek(max(0, size - _SAMPLE_BYTES))
        return _digest(size, hashlib.sha256(start + file.read()).digest())


def input_fingerprint(path: Path, settings: Settings) -> str:
    """A digest of all that decides the raw observations of the input at `path`."""
    tracking = settings.tracking
    return _digest(
        __version__,
        measurement_id(),
        _listing(path) if path.is_dir() else (path.stat().st_mtime_ns, content_sample(path)),
        settings.input.model_dump_json(),
        tracking.model_dump_json(exclude={"model", "mask"}),
        _contents(tracking.model),
        _contents(tracking.mask),
    )


def scoring_fingerprint(settings: Settings, profile: Profile | None) -> str:
    """A digest of all that turns raw observations into a result."""
    not_scoring = {"input": True, "tracking": True, "windows": {"drowsiness_model"}}
    return _digest(
        SCORING_REVISION,
        settings.model_dump_json(exclude=not_scoring),  # type: ignore[arg-type]
        _contents(settings.windows.drowsiness_model),
        profile and profile.model_dump_json(),
    )


def reusable_result(folder: Path, path: Path, settings: Settings) -> StoredResult | None:
    """The finished result in `folder`, if tracking `path` again would observe the same."""
    try:
        result = StoredResult(folder)
        is_same = result.summary.input.fingerprint == input_fingerprint(path, settings)
    except (LidwatchError, OSError):
        return None
    return result if is_same and result.has_all_observations() else None


def is_up_to_date(
    folder: Path,
    path: Path,
    settings: Settings,
    profile: Profile | None = None,
    *,
    report: bool = False,
    overlay: bool = False,
) -> bool:
    """Whether `folder` holds, finished and whole, what analysing `path` so would put there."""
    result = reusable_result(folder, path, settings)
    if result is None:
        return False
    summary, wanted = result.summary, [files.FRAMES, *files.ROW_TYPES]
    wanted += [files.REPORT] * report + [files.OVERLAY] * (overlay and summary.input.is_video)
    return summary.scoring_fingerprint == scoring_fingerprint(settings, profile) and all(
        (folder / name).is_file() for name in wanted
    )


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _contents(model: Path | None) -> bytes | None:
    # Whatever loads a missing model says so.
    return hashlib.sha256(model.read_bytes()).digest() if model and model.is_file() else None


def _listing(folder: Path) -> list[tuple[str, int, int]]:
    with os.scandir(folder) as entries:
        return sorted(
            (entry.name, entry.stat().st_size, entry.stat().st_mtime_ns)
            for entry in entries
            if entry.is_file() and not entry.name.startswith(".")
        )
