"""The faces of the sets that shipped weights may be trained on, each located by the mesh."""

import csv
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lidwatch.models import weights_folder
from lidwatch.observation import Gray
from lidwatch.sources.video import VideoFile
from lidwatch.tracking.neural.detector import FaceDetector
from lidwatch.tracking.neural.mesh import FaceMesh, Mesh, locate_in_still

FOLDS = 3


def fold_of(person: str) -> int:
    """The fold that holds a person out, by their number; -1 for those who are never scored."""
    digits = "".join(filter(str.isdigit, person))
    return int(digits) % FOLDS if digits else -1


@dataclass
class Face:
    person: str
    clip: str
    time_s: float
    gray: Gray
    mesh: Mesh
    labels: dict[str, str]
    """The set's own row for this picture, if it has one."""


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def zipped_gray(archive: zipfile.ZipFile, name: str) -> Gray:
    return cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), cv2.IMREAD_GRAYSCALE)


def fit_faces(data: Path) -> Iterator[Face]:
    """Every face of ZJU, the Incluit clips and Pointing'04."""
    detector, mesh = FaceDetector(weights_folder()), FaceMesh(weights_folder())
    zju_rows = {
        (row["clip"], int(row["decoded_index"])): row
        for row in read_rows(data / "zju/frames.csv")
        if row["is_repeat"] == "0"
    }
    for path in sorted([*data.glob("zju/*.avi"), *data.glob("incluit/*.mp4")]):
        person = path.stem[:7] if path.suffix == ".avi" else "incluit"
        found = None
        for index, frame in enumerate(VideoFile(path).frames()):
            found = found and mesh.locate(frame.gray, found.region)
            if found := found or locate_in_still(frame.gray, detector, mesh):
                labels = zju_rows.get((path.stem, index), {})
                yield Face(person, path.stem, frame.time_s, frame.gray.copy(), found, labels)
    with zipfile.ZipFile(data / "pointing04.zip") as archive:
        for row in read_rows(data / "pointing04.csv"):
            gray = zipped_gray(archive, row["file"])
            if found := locate_in_still(gray, detector, mesh):
                person = f"pointing{row['subject']}"
                yield Face(person, f"{person}-{row['series']}", 0.0, gray, found, row)
