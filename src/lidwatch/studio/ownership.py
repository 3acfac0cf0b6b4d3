"""Whether stored work was made on the pictures that are open now."""

from collections.abc import Mapping
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.settings import InputSettings
from lidwatch.store.identity import RecordingId
from lidwatch.training.annotations import Annotations


def picture_options(pictures: InputSettings | Annotations) -> dict[str, str]:
    """The options that choose and time a recording's pictures, as they are typed."""
    options = {
        "--fps": pictures.fps and f"{pictures.fps:.10g}",
        "--region": pictures.region and ",".join(map(str, pictures.region)),
        "--rotate": str(pictures.rotate_deg),
        "--stream": str(pictures.stream or 0),
    }
    return {option: value for option, value in options.items() if value}


def check_recording(work: Path, stored: RecordingId | None, opened: RecordingId, cure: str) -> None:
    """Refuse work on another recording. Work from 0.1.0 may not say whose it is."""
    if stored and any(stored) and any(opened) and not stored.matches(opened):
        raise LidwatchError(f"{work}: it was made on another recording. {cure}")


def check_options(
    work: Path, stored: Mapping[str, str], opened: Mapping[str, str], cure: str
) -> None:
    """Refuse work that was made with other options."""
    for option in sorted({*stored, *opened}):
        if (before := stored.get(option)) != opened.get(option):
            made = f"with {option} {before}" if before else f"without {option}"
            raise LidwatchError(f"{work}: it was made {made}. {cure}")
