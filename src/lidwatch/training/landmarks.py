"""Points marked on still images: iBUG's .pts files and the IMM face sets' .asf files."""

import re
from pathlib import Path

import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.mask.rig import VERTEX_COUNT
from lidwatch.observation import Floats
from lidwatch.storage import read_table_text
from lidwatch.tracking.aam.shape import EYE_CORNERS

LANDMARK_SUFFIXES = (".pts", ".asf")
_MAX_BYTES = 1_000_000
_MIN_EYE_DISTANCE_PX = 8

# Each scheme gives, by anatomy, the points whose mean is a vertex. Lines: eyes, brows, nose,
# mouth, jaw.
# fmt: off
_IBUG_68 = {
    53: [36], 98: [37], 54: [37, 38], 106: [38], 56: [39], 108: [40], 55: [40, 41], 100: [41],
    23: [42], 105: [43], 21: [43, 44], 97: [44], 20: [45], 99: [46], 22: [46, 47], 107: [47],
    48: [17], 49: [18, 19], 50: [21], 17: [22], 16: [24, 25], 15: [26],
    4: [27], 94: [28], 5: [30], 6: [33], 112: [31], 111: [35],
    64: [48], 80: [49], 66: [50], 7: [51], 33: [52], 79: [53], 31: [54], 85: [55, 56], 8: [57],
    86: [58, 59], 89: [60], 82: [61], 87: [62], 81: [63], 88: [64], 83: [65], 40: [66], 84: [67],
    62: [0], 61: [2], 63: [4], 65: [6, 7], 10: [8], 32: [9, 10], 30: [12], 28: [14], 29: [16],
}
_IMM_73 = {
    53: [16], 98: [17], 54: [18], 106: [19], 56: [20], 108: [21], 55: [22], 100: [23],
    20: [24], 99: [25], 22: [26], 107: [27], 23: [28], 105: [29], 21: [30], 97: [31],
    48: [0], 49: [2], 51: [6], 50: [4], 15: [8], 16: [14], 18: [10], 17: [12],
    58: [43], 25: [35], 59: [42], 26: [36], 112: [41], 111: [37], 6: [39], 5: [45],
    64: [46], 80: [47], 66: [48], 7: [49], 33: [50], 79: [51], 31: [52], 85: [53], 8: [54],
    86: [55], 82: [56], 87: [57], 81: [58], 84: [59], 40: [60], 83: [61],
    61: [63], 63: [64], 65: [66], 10: [67], 32: [68], 30: [70], 28: [71],
}
# fmt: on
SCHEMES = {
    68: _IBUG_68,
    73: _IMM_73,
    VERTEX_COUNT: {vertex: [vertex] for vertex in range(VERTEX_COUNT)},
}


def read_points(path: Path, image_shape: tuple[int, ...]) -> Floats:
    """The file's points in pixels, counted from 0."""
    lines = [
        line.partition("#")[0].strip() for line in read_table_text(path, _MAX_BYTES).splitlines()
    ]
    rows = [_words(line) for line in lines if line.strip("{}")]
    try:
        if path.suffix.lower() == ".asf":
            count = int(rows[0][0])
            shares = np.array([row[2:4] for row in rows[1 : 1 + count]], float)
            points_px = shares * image_shape[1::-1] - 0.5
        else:
            count = next(
                int(line.partition(":")[2]) for line in lines if "n_points" in line.lower()
            )
            points_px = np.array([row for row in rows if ":" not in "".join(row)], float) - 1
        if points_px.shape != (count, 2) or not np.isfinite(points_px).all():
            raise ValueError(count)
    except (ValueError, IndexError, StopIteration) as error:
        raise LidwatchError(
            f"{path}: it does not hold a count and that many points. Export it again."
        ) from error
    return np.asarray(points_px)


def _words(line: str) -> list[str]:
    """A comma between digits is a decimal one, unless nothing else parts the numbers."""
    words = re.split(r",?\s+|;\s*", line)
    return line.split(",") if len(words) == 1 else [word.replace(",", ".") for word in words]


def as_vertices(points_px: Floats, name: object) -> Floats:
    """The mask's vertices that the points mark; the rest are NaN."""
    if len(points_px) not in SCHEMES:
        raise LidwatchError(
            f"{name}: it has {len(points_px)} points. Mark iBUG's 68, IMM's 73 or Candide-3's 113."
        )
    vertices_px = np.full((VERTEX_COUNT, 2), np.nan)
    for vertex, points in SCHEMES[len(points_px)].items():
        vertices_px[vertex] = points_px[points].mean(axis=0)
    right_px, left_px = vertices_px[EYE_CORNERS].mean(axis=1)
    if np.linalg.norm(left_px - right_px) < _MIN_EYE_DISTANCE_PX:
        raise LidwatchError(
            f"{name}: its eyes are under {_MIN_EYE_DISTANCE_PX} pixels apart. Check its units."
        )
    return vertices_px
