"""A trained AAM, and its file: a NumPy archive of plain arrays."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lidwatch.errors import LidwatchError
from lidwatch.mask import Action, Mask, Rig, Unit
from lidwatch.mask.rig import VERTEX_COUNT
from lidwatch.observation import Floats
from lidwatch.storage import replacing
from lidwatch.tracking.aam.appearance import Appearance, Texels
from lidwatch.tracking.aam.parts import EYE, MOUTH, Layout, Part
from lidwatch.tracking.aam.shape import ShapeModel

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 200_000_000
HALVINGS = (3, 2, 1)
"""The resolutions, from coarse to fine."""
_VERSION_KEY = "lidwatch_aam_format_version"
_CURE = "Make one with `lidwatch train`."
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    KeyError,
    ValueError,
    TypeError,
    EOFError,
    RuntimeError,
    MemoryError,
)

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, repr=False)
class AamModel:
    """Everything that the tracker needs, the mask included."""

    shape: ShapeModel
    levels: tuple[Appearance, ...]
    eye: Part
    mouth: Part
    habits: Floats
    """Where the face was often seen: rows of x, y and pixels per mask unit, each over the
    picture's width, then yaw, pitch and roll in degrees."""
    chance_match: float
    """How well it typically fits what is no face. The more it has learnt, the higher."""
    pictures: int
    """How many it was learnt from."""
    shut_pictures: int
    """In how many of them the eyes were really shut."""

    def match_at(self, share: float) -> float:
        """The match that is `share` of the way from chance to perfect."""
        return self.chance_match + share * (1 - self.chance_match)


def save_model(model: AamModel, path: Path) -> None:
    """Write `model` under exactly this name."""
    mask = model.shape.rig.mask
    arrays: dict[str, Any] = {
        _VERSION_KEY: FORMAT_VERSION,
        "pictures": model.pictures,
        "shut_pictures": model.shut_pictures,
        "chance_match": model.chance_match,
        "habits": model.habits,
        "vertices": mask.vertices,
        "triangles": mask.triangles,
        "mean_units": model.shape.mean_units,
        "shape_modes": model.shape.modes,
    }
    for kind, units in (("animation", mask.animation_units), ("shape", mask.shape_units)):
        arrays[f"{kind}_names"] = [unit.name for unit in units]
        arrays[f"{kind}_units"] = [unit.offsets for unit in units]
    for level in model.levels:
        for name in ("corners", "shares", "cells"):
            arrays[f"{name}_{level.texels.halvings}"] = getattr(level.texels, name)
        for name in ("mean", "modes", "slopes"):
            arrays[f"{name}_{level.texels.halvings}"] = getattr(level, name)
    for name, part in (("eye", model.eye), ("mouth", model.mouth)):
        arrays[f"{name}_looks"], arrays[f"{name}_labels"] = part.looks, part.labels
    with replacing(path, private=True) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_model(path: Path) -> AamModel:
    """Read a model. Nothing in the file is executed."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
                raise LidwatchError(f"{path}: it is past a model's limit of 200 MB. {_CURE}")
        with np.load(path, allow_pickle=False) as arrays:
            if _take(arrays, _VERSION_KEY, int) > FORMAT_VERSION:
                raise LidwatchError(f"{path}: written by a newer lidwatch. Upgrade to read it.")
            return _model(arrays, path)
    except OSError as error:
        raise LidwatchError(f"{path}: {error.strerror or error}. Check the path.") from error
    except _DAMAGE as error:
        raise LidwatchError(f"{path}: it is not an AAM, or it is damaged. {_CURE}") from error


def _model(arrays: Arrays, path: Path) -> AamModel:
    animation_units, shape_units = (
        tuple(
            Unit(str(name), offsets)
            for name, offsets in zip(
                np.ravel(arrays[f"{kind}_names"]),
                _take(arrays, f"{kind}_units", float, -1, VERTEX_COUNT, 3),
                strict=True,
            )
        )
        for kind in ("animation", "shape")
    )
    vertices = _take(arrays, "vertices", float, VERTEX_COUNT, 3)
    triangles = _take_indices(arrays, "triangles", VERTEX_COUNT, -1, 3)
    units = len(shape_units) + len(Action)
    shape = ShapeModel(
        Rig(Mask(vertices, triangles, animation_units, shape_units), path),
        _take(arrays, "mean_units", float, units),
        _take(arrays, "shape_modes", float, -1, units),
    )
    return AamModel(
        shape,
        tuple(_appearance(arrays, halvings) for halvings in HALVINGS),
        _part(arrays, "eye", EYE),
        _part(arrays, "mouth", MOUTH),
        _take(arrays, "habits", float, -1, 6),
        float(_take(arrays, "chance_match", float)),
        int(_take(arrays, "pictures", int)),
        int(_take(arrays, "shut_pictures", int)),
    )


def _appearance(arrays: Arrays, halvings: int) -> Appearance:
    corners = _take_indices(arrays, f"corners_{halvings}", VERTEX_COUNT, -1, 3)
    count = len(corners)
    texels = Texels(
        halvings,
        corners,
        _take(arrays, f"shares_{halvings}", np.float32, count, 3),
        _take_indices(arrays, f"cells_{halvings}", count, count),
    )
    modes = _take(arrays, f"modes_{halvings}", np.float32, -1, 2 * count)
    return Appearance(
        texels,
        _take(arrays, f"mean_{halvings}", np.float32, 2 * count),
        modes,
        _take(arrays, f"slopes_{halvings}", np.float32, len(modes) + 1, 4 * count),
    )


def _part(arrays: Arrays, name: str, layout: Layout) -> Part:
    looks = _take(arrays, f"{name}_looks", np.float32, -1, layout.size[0] * layout.size[1])
    return Part(layout, looks, _take(arrays, f"{name}_labels", np.float32, len(looks), 4))


def _take(arrays: Arrays, name: str, dtype: type, *shape: int) -> NDArray[Any]:
    """An array that must have `shape`, in which -1 is any length. Only labels may be unknown."""
    array: NDArray[Any] = np.asarray(arrays[name], dtype)
    is_shaped = all(size in (-1, own) for size, own in zip(shape, array.shape, strict=True))
    is_filled = array.size or name == "habits"
    if not (is_shaped and is_filled) or not (name.endswith("labels") or np.isfinite(array).all()):
        raise ValueError(name)
    return array


def _take_indices(arrays: Arrays, name: str, limit: int, *shape: int) -> NDArray[np.intp]:
    indices = _take(arrays, name, np.intp, *shape)
    if not 0 <= indices.min() <= indices.max() < limit:
        raise ValueError(name)
    return indices
