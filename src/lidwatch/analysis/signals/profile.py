"""What is particular to one person before one camera, and its file."""

from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError, model_validator

from lidwatch.errors import LidwatchError
from lidwatch.observation import SignalSource
from lidwatch.settings import Section, explain
from lidwatch.storage import check_same_kind, read_text, write_atomically


class EyeLevels(Section):
    """The apertures that read 1 and 0."""

    open: float
    closed: float

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.open <= self.closed:
            raise ValueError("the open level must be above the closed level")
        return self


class NeutralPose(Section):
    """The head's pose, and the eyes' direction within it, when the person looks at the road."""

    yaw_deg: float
    pitch_deg: float
    roll_deg: float
    gaze_yaw_deg: float
    gaze_pitch_deg: float


class Profile(Section):
    """A person's levels. A part that has not been seen yet is `None`."""

    format_version: Literal[1] = 1
    tracker: str
    model: str
    unit: str
    left: EyeLevels | None = None
    right: EyeLevels | None = None
    ahead: NeutralPose | None = None
    baseline: dict[str, float] | None = None
    """What the drowsiness cues read when the person is rested, by their column in windows.csv."""
    learnt_from_s: float = 0.0
    """How long the eyes were seen."""

    def check_source(self, source: SignalSource) -> None:
        """Refuse levels that were measured in another way."""
        own = SignalSource(self.tracker, self.model, self.unit)
        if own != source:
            raise LidwatchError(
                f"The profile was made with {' / '.join(own)}, but this input is measured with "
                f"{' / '.join(source)}. Run `lidwatch calibrate` again with the same options."
            )


class ProfileSegment(Section):
    """The profile that holds from `start_s` until the next segment."""

    start_s: float
    profile: Profile


def load_profile(path: Path | str) -> Profile:
    """Read a profile that `lidwatch calibrate` or `save_profile` wrote.

    Args:
        path: Its JSON file.

    Example:
        ```python
        result = lidwatch.analyze("night.mp4", profile=lidwatch.load_profile("p01.json"))
        ```
    """
    try:
        return Profile.model_validate_json(read_text(Path(path), max_bytes=1_000_000))
    except ValidationError as error:
        raise LidwatchError(
            f"{path}: not a profile that this lidwatch reads ({explain(error)}). "
            "Make one with `lidwatch calibrate`."
        ) from error


def save_profile(profile: Profile, path: Path | str) -> None:
    """Write a profile as JSON.

    Args:
        profile: From `calibrate`.
        path: The file to write. One that exists is replaced only if it is a profile.

    Example:
        ```python
        lidwatch.save_profile(lidwatch.calibrate("rested.mp4"), "p01.json")
        ```
    """
    check_same_kind(Path(path), load_profile, "a profile")
    write_atomically(Path(path), profile.model_dump_json(indent=2) + "\n")
