"""Estimate the bundled mask from tracked faces: `python -m tools.build_mask DATA`.

Only the vertex numbering and the unit names are Candide-3's. The geometry is the mean face. Each
unit is the regression of its region's vertices on one measure of the face: within people for
animation units, between people for shape units.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from lidwatch.mask import Mask, Unit, write_wfm
from lidwatch.mask.equations import LEFT_LID_PAIRS, RIGHT_LID_PAIRS
from lidwatch.mask.rig import BUNDLED_MASK, VERTEX_COUNT
from lidwatch.observation import Floats
from lidwatch.tracking.neural.correspondence import MESH_IDS, PAIRS, VERTEX_IDS
from tools.faces import Face, faces_of

X, Y, Z = range(3)
EYE_DISTANCE, EYES_AT = 0.608, np.array([0.0, 0.16, -0.05])  # Candide-3's scale and origin
MAX_TURN_DEG = 20
# The mesh ends at the hairline; the crown continues each pair of points upward and back.
CROWN = {0: (10, 151), 11: (338, 337), 44: (109, 108), 12: (332, 333), 45: (103, 104)}
IRIS_BOX = {67: (97, 21), 69: (98, 54), 68: (99, 22), 70: (100, 55)}
IRIS_BOX |= {71: (105, 21), 73: (106, 54), 72: (107, 22), 74: (108, 55)}
TWINS = {35: 2, 36: 3, 37: 4, 38: 5, 39: 6, 41: 8, 42: 9, 43: 10}  # Candide repeats its midline

MIRROR = np.arange(VERTEX_COUNT)
for _left, _right in [*PAIRS, (11, 44), (12, 45), (67, 69), (68, 70), (71, 73), (72, 74)]:
    MIRROR[[_left, _right]] = _right, _left

LIDS = [97, 21, 105, 99, 22, 107]
EYE = [*LIDS, 20, 23, 95, 19, 103, 101, 24, 109, 67, 68, 71, 72]
BROW, NOSE = [15, 16, 17, 18], [5, 6, 25, 26, 75, 111]
UPPER_LIP, LOWER_LIP, LIP_CORNERS = [7, 33, 79, 81, 87], [8, 40, 83, 85], [31, 88]
MOUTH, JAW = [*UPPER_LIP, *LOWER_LIP, *LIP_CORNERS], [9, 10, 30, 32, 90]
RIGID = [3, 4, 5, 6, 20, 53, 23, 56, 77, 78, 92, 93, 94, 25, 58, 28, 61, 29, 62, 14, 47, 2]

Measure = Callable[[Floats], Floats]


def at(vertices: list[int], axis: int) -> Measure:
    return lambda faces: faces[:, vertices, axis].mean(axis=1)


def between(first: list[int], second: list[int], axis: int) -> Measure:
    return lambda faces: at(first, axis)(faces) - at(second, axis)(faces)


# Name, the measure, its change when the unit is 1, the left half of the region, the axes moved.
ANIMATION_UNITS = [
    ("AUV0 Upper lip raiser", at([7], Y), 0.06, UPPER_LIP, [Y]),
    ("AUV11 Jaw drop", at([8], Y), -0.26, [*LOWER_LIP, *LIP_CORNERS, *JAW], [Y]),
    ("AUV2 Lip stretcher", at([31], X), 0.09, [*MOUTH, 90], [X]),
    ("AUV3 Brow lowerer", at([17], Y), -0.08, BROW, [Y]),
    ("AUV14 Lip corner depressor", at([31], Y), -0.08, LIP_CORNERS, [Y]),
    ("AUV5 Outer brow raiser", at([15], Y), 0.08, [15, 16, 18], [Y]),
    ("AUV6 Eyes closed", between([21], [22], Y), -1.0, LIDS, [Y]),
]
SHAPE_UNITS = [
    ("Head height", at([10], Y), -0.1, [10, 30, 32], [Y]),
    ("Eyebrows vertical position", at(BROW, Y), 0.1, BROW, [Y]),
    ("Eyes vertical position", at([20, 23], Y), 0.1, EYE, [Y]),
    ("Eyes, width", between([20], [23], X), 0.1, EYE, [X]),
    ("Eyes, height", between([19], [24], Y), 0.05, EYE, [Y]),
    ("Eye separation distance", at([20, 23], X), 0.1, EYE, [X]),
    ("Cheeks z", at([27], Z), 0.1, [27, 90], [Z]),
    ("Nose z-extension", at([5], Z), 0.1, NOSE, [Z]),
    ("Nose vertical position", at(NOSE, Y), 0.1, NOSE, [Y]),
    ("Nose, pointing up", at([5], Y), 0.05, [5, 75], [Y]),
    ("Mouth vertical position", at(MOUTH, Y), 0.1, [*MOUTH, 9, 90], [Y]),
    ("Mouth width", at([31], X), 0.1, [*MOUTH, 90], [X]),
    ("Mouth lip thickness", between([7], [8], Y), 0.1, [7, 33, 79, 8, 85, 9], [Y]),
    ("Chin width", at([30], X), 0.1, [28, 30, 32], [X]),
]


def vertices_of(face: Face) -> Floats:
    points = face.mesh.points * (1, -1, -1)
    vertices = np.zeros((VERTEX_COUNT, 3))
    vertices[VERTEX_IDS] = points[MESH_IDS]
    for vertex, (edge, below) in CROWN.items():
        rise = points[edge] - points[below]
        vertices[vertex] = points[edge] + 1.5 * rise - (0, 0, 1.2 * np.linalg.norm(rise))
    for vertex, pair in IRIS_BOX.items():
        vertices[vertex] = vertices[list(pair)].mean(axis=0)
    vertices[list(TWINS)] = vertices[list(TWINS.values())]
    return vertices


def mirrored(faces: Floats) -> Floats:
    return faces[..., MIRROR, :] * (-1, 1, 1)


def normalised(vertices: Floats) -> Floats:
    right, left = vertices[[53, 56]].mean(axis=0), vertices[[20, 23]].mean(axis=0)
    return (vertices - (right + left) / 2) * EYE_DISTANCE / np.linalg.norm(left - right) + EYES_AT


def aligned(vertices: Floats, reference: Floats) -> tuple[Floats, float]:
    """The face laid on the reference, and how many degrees it had to be turned."""
    centred, middle = vertices - vertices[RIGID].mean(axis=0), reference[RIGID].mean(axis=0)
    turn, _ = Rotation.align_vectors(reference[RIGID] - middle, centred[RIGID])
    scale = np.linalg.norm(reference[RIGID] - middle) / np.linalg.norm(centred[RIGID])
    return scale * turn.apply(centred) + middle, np.degrees(turn.magnitude())


def regressed(faces: Floats, units: list) -> Iterable[Unit]:
    faces = np.concatenate([faces, mirrored(faces)])
    for name, measure, amount, half_region, axes in units:
        values = measure(faces) - measure(faces).mean()
        slopes = np.tensordot(values, faces, 1) / (values @ values)
        offsets = np.zeros((VERTEX_COUNT, 3))
        offsets[np.ix_(half_region, axes)] = amount * slopes[np.ix_(half_region, axes)]
        is_midline = np.arange(VERTEX_COUNT) == MIRROR
        offsets = (offsets + mirrored(offsets)) / np.where(is_midline, 2, 1)[:, None]
        offsets[list(TWINS)] = offsets[list(TWINS.values())]
        yield Unit(name, offsets.round(5))


def triangles_of(vertices: Floats) -> np.ndarray:
    """The left half's Delaunay triangles and their mirror image, all wound to face the camera."""
    half = [v for v in np.flatnonzero(vertices[:, X] > -1e-9) if v not in TWINS | IRIS_BOX]
    triangles = np.array(half)[Delaunay(vertices[half, :2]).simplices]
    return np.vstack([triangles, MIRROR[triangles][:, ::-1]])


def build_mask(faces: Iterable[Face]) -> Mask:
    tracked, level = defaultdict(list), []
    for face in faces:
        tracked[face.person].append(vertices_of(face))
        if face.labels.get("tilt_deg") == face.labels.get("pan_deg") == "0":
            level.append(normalised(vertices_of(face)))
    # People told to look straight ahead define the pose that reads 0°.
    reference = np.mean([*level, *mirrored(np.array(level))], axis=0)
    people = [
        np.array(
            [face for face, turn in (aligned(v, reference) for v in own) if turn < MAX_TURN_DEG]
        )
        for own in tracked.values()
    ]
    resting = np.array([np.median(own, axis=0) for own in people])
    changes = np.concatenate([own - rest for own, rest in zip(people, resting, strict=True)])
    mean = normalised(np.mean([*resting, *mirrored(resting)], axis=0))

    actions = list(regressed(changes, ANIMATION_UNITS))
    jaw, lids = actions[1].offsets, actions[-1].offsets
    jaw[[40, 83, 84]] = jaw[[8, 85, 86]]  # the sets hold no yawn, to show that the lip drops whole
    triangles = triangles_of(mean + 0.3 * jaw)  # parted lips keep the triangles from crossing them
    mean -= jaw * (mean[87, Y] - mean[40, Y]) / -jaw[40, Y]  # at rest the lips touch
    # The mesh's lids never quite meet, so each pair's motion is carried on until they do.
    for upper, lower in (*RIGHT_LID_PAIRS, *LEFT_LID_PAIRS):
        upper_share = lids[upper, Y] / (lids[upper, Y] - lids[lower, Y])
        gap = mean[upper] - mean[lower]
        lids[upper], lids[lower] = -upper_share * gap, (1 - upper_share) * gap
    return Mask(mean, triangles, tuple(actions), tuple(regressed(resting, SHAPE_UNITS)))


if __name__ == "__main__":
    data, sources = Path(sys.argv[1]), ("incluit", "zju", "pointing04")
    write_wfm(
        build_mask(face for source in sources for face in faces_of(data, source)),
        BUNDLED_MASK,
        "The lidwatch face mask (MIT licence), made by tools/build_mask.py.\n"
        "It shares Candide-3's vertex numbering and unit names, and none of its geometry.",
    )
