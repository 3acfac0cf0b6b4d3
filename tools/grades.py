"""What the faces' eyes and mouths show: this project's own grades, and the sets' labels.

The files in `labels/` are model-labelled, from contact sheets of the faces that judges doubted.
"""

import zipfile
from collections import defaultdict
from functools import cache
from pathlib import Path

from tools.faces import read_rows

_LABELS = Path(__file__).with_name("labels")
_FAIRFACE_WORDS = {"squint_or_narrow": "narrow"}

# The shares of open, shut, lowered and covered that each grade of eyes stands for.
EYE_GRADES = {
    "open": (1.0, 0.0, 0.0, 0.0),
    "narrow": (0.92, 0.04, 0.04, 0.0),
    "screwed_up": (0.45, 0.55, 0.0, 0.0),
    "shut": (0.0, 0.96, 0.04, 0.0),
    "shut_or_lowered": (0.03, 0.6, 0.37, 0.0),
    "lowered": (0.08, 0.12, 0.8, 0.0),
    "covered": (0.0, 0.0, 0.0, 1.0),
}


@cache
def own_grades(feature: str) -> dict[tuple[str, str], str]:
    """The grade of the `eyes` or the `mouth`, by set and file. `unclear` is neither way."""
    rows = read_rows(_LABELS / f"{feature}.csv")
    return {(row["set"], row["file"]): row["grade"] for row in rows}


@cache
def eye_grades(data: Path) -> dict[tuple[str, str], list[str]]:
    """Each judge's grade of a face: ours, FairFace's first pass, and the trucks' open boxes.

    The trucks' closed boxes hold looks down too, so every such face has our grade instead.
    """
    boxes, grades = defaultdict(set), defaultdict(list)
    for row in read_rows(zipfile.Path(data / "trucks.zip", "eyes.csv")):
        boxes[row["file"]].add(row["state"])
    for row in read_rows(data / "fairface-labels.csv"):
        grades["fairface", row["file"]].append(_FAIRFACE_WORDS.get(row["label"], row["label"]))
    for key, grade in own_grades("eyes").items():
        grades[key].append(grade)
    is_open = {("trucks", name): ["open"] for name, states in boxes.items() if states == {"open"}}
    return is_open | grades
