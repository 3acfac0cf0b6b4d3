"""The studio's annotation file: the mask as it was fitted to chosen frames of one video."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, ValidationError

from lidwatch.errors import LidwatchError
from lidwatch.mask import Action, MaskFit, angles_deg, rotation_from_deg
from lidwatch.mask.rig import VERTEX_COUNT
from lidwatch.observation import Floats
from lidwatch.settings import Section, explain
from lidwatch.storage import read_text, write_atomically

ANNOTATIONS_SUFFIX = ".annotations.json"
_MAX_FILE_BYTES = 100_000_000
Point = tuple[float, float]


class FrameAnnotation(Section):
    """The mask on the frame at `time_s`."""

    model_config = ConfigDict(defer_build=False)  # FastAPI needs a request's model built

    time_s: Annotated[float, Field(ge=0)]
    yaw_deg: float
    pitch_deg: float
    roll_deg: float
    scale_px: Annotated[float, Field(gt=0)]
    origin_px: Point
    shape: list[float]
    actions: Annotated[list[float], Field(min_length=len(Action), max_length=len(Action))]
    vertices_px: Annotated[list[Point], Field(min_length=VERTEX_COUNT, max_length=VERTEX_COUNT)]
    """Where the fit puts the vertices, but for those that were dragged elsewhere."""

    @classmethod
    def of(cls, time_s: float, fit: MaskFit, vertices_px: Floats) -> Self:
        """A fit and its vertices, in the form that is stored."""
        yaw_deg, pitch_deg, roll_deg = angles_deg(fit.rotation)
        return cls(
            time_s=time_s,
            yaw_deg=yaw_deg,
            pitch_deg=pitch_deg,
            roll_deg=roll_deg,
            scale_px=fit.scale_px,
            origin_px=fit.origin_px.tolist(),
            shape=fit.shape.tolist(),
            actions=fit.actions.tolist(),
            vertices_px=vertices_px.round(3).tolist(),
        )

    @property
    def fit(self) -> MaskFit:
        """The pose and the units, without what was dragged."""
        return MaskFit(
            rotation_from_deg(self.yaw_deg, self.pitch_deg, self.roll_deg),
            self.scale_px,
            np.array(self.origin_px),
            np.array(self.shape),
            np.array(self.actions),
        )

    @property
    def vertices(self) -> Floats:
        """`vertices_px` as an array of (113, 2)."""
        return np.array(self.vertices_px)


class Annotations(Section):
    """One video's annotated frames. In the file, paths start from the file's own folder."""

    format: Literal["lidwatch annotations"] = "lidwatch annotations"
    format_version: Literal[1] = 1
    video: Path
    content_id: str | None = None
    """Of the video, by which another under its name is known."""
    fps: float | None = None
    """What timed the frames, if they carry no times."""
    stream: int = 0
    rotate_deg: int = 0
    region: tuple[int, int, int, int] | None = None
    """With the two before it, as in `InputSettings`. The frames' pixels count from its corner."""
    mask: Path | None = None
    """The .wfm file whose units these are, if not the bundled one."""
    frames: list[FrameAnnotation] = Field(default_factory=list)
    """In time order."""
    drafts: list[FrameAnnotation] = Field(default_factory=list)
    """Edits that were not saved yet. They survive a crash, and train nothing."""


def load_annotations(path: Path) -> Annotations:
    """Read what the studio saved. The paths in the result can be opened as they are."""
    try:
        stored = Annotations.model_validate_json(read_text(path, _MAX_FILE_BYTES))
    except ValidationError as error:
        raise LidwatchError(
            f"{path}: not annotations that this lidwatch reads ({explain(error)}). "
            "Make them with `lidwatch studio`."
        ) from error
    folder = path.resolve().parent
    paths = {name: (folder / own).resolve() for name, own in _paths(stored).items()}
    return stored.model_copy(update=paths)


def save_annotations(annotations: Annotations, path: Path) -> None:
    """Write so that the file and its video can move together, and a crash loses nothing."""
    folder = path.resolve().parent
    paths = {name: _from_folder(folder, own) for name, own in _paths(annotations).items()}
    write_atomically(path, annotations.model_copy(update=paths).model_dump_json() + "\n")


def _paths(annotations: Annotations) -> dict[str, Path]:
    return {name: value for name, value in annotations if isinstance(value, Path)}


def _from_folder(folder: Path, path: Path) -> Path:
    path = path.resolve()
    return Path(os.path.relpath(path, folder)) if path.anchor == folder.anchor else path
