"""The faces of the public sets, each located by the mesh."""

import csv
import io
import pickle
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lidwatch.models import weights_folder
from lidwatch.observation import Gray
from lidwatch.sources.video import VideoFile
from lidwatch.tracking.neural.detector import FaceDetector
from lidwatch.tracking.neural.mesh import FaceMesh, Mesh, locate_in_still


@dataclass
class Face:
    source: str
    person: str
    name: str
    """The picture's file, or the clip's stem."""
    time_s: float
    gray: Gray
    mesh: Mesh
    labels: dict[str, str]
    """The set's own row for this picture, if it has one."""

    @property
    def is_well_found(self) -> bool:
        """These sets' faces are all of about one size, so any other is something else."""
        return 17 < self.mesh.eye_width_px() < 38


def read_rows(path: Path | zipfile.Path) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8"))))


def zipped_gray(archive: zipfile.ZipFile, name: str) -> Gray:
    return cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), cv2.IMREAD_GRAYSCALE)


def stills(data: Path, source: str) -> Iterator[tuple[str, str, Gray, dict[str, str]]]:
    """Each picture of a zipped set: its person, its name, itself and its row of labels."""
    with zipfile.ZipFile(data / f"{source}.zip") as archive:
        tables = {
            "fairface": zipfile.Path(archive, "faces.csv"),
            "pointing04": data / "pointing04.csv",
        }
        rows = {row["file"]: row for row in read_rows(tables[source])} if source in tables else {}
        for name in sorted(archive.namelist()):
            if name.endswith((".jpg", ".png")):
                row = rows.get(name, {})
                yield _person_of(source, name, row), name, zipped_gray(archive, name), row


def _person_of(source: str, name: str, row: dict[str, str]) -> str:
    match source:
        case "pointing04":
            return f"pointing{row['subject']}"
        case "trucks":
            return name.split("/")[0]
        case "mrl" | "mrl-glasses":
            return f"mrl{Path(name).name[3:5]}"
        case "kmu-fed":
            return f"kmu{name[:2]}"
    return f"{source}{Path(name).stem}"


def kept(path: Path, make: Callable[[], Iterable]) -> list:
    """What `make` gives, which is slow to make and so is kept at `path` between runs."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(list(make())))
    return pickle.loads(path.read_bytes())


def faces_of(data: Path, source: str) -> Iterator[Face]:
    """The faces of one set."""
    return (_filmed_faces if (data / source).is_dir() else _still_faces)(data, source)


def located_faces(data: Path, work: Path, source: str) -> list[Face]:
    """The same, kept in `work`."""
    return kept(work / f"{source}_faces.pickle", lambda: faces_of(data, source))


def _still_faces(data: Path, source: str) -> Iterator[Face]:
    detector, mesh = FaceDetector(weights_folder()), FaceMesh(weights_folder())
    for person, name, gray, row in stills(data, source):
        if found := locate_in_still(gray, detector, mesh):
            yield Face(source, person, name, 0.0, gray, found, row)


def _filmed_faces(data: Path, source: str) -> Iterator[Face]:
    detector, mesh = FaceDetector(weights_folder()), FaceMesh(weights_folder())
    rows = {
        (row["clip"], int(row["decoded_index"])): row
        for row in read_rows(data / "zju/frames.csv")
        if row["is_repeat"] == "0"
    }
    people = {
        row["clip"]: f"nitymed{row['person']}" for row in read_rows(data / "nitymed/yawns.csv")
    }
    for path in sorted([*data.glob(f"{source}/*.avi"), *data.glob(f"{source}/*.mp4")]):
        person, found = path.stem[:7] if source == "zju" else people.get(path.stem, source), None
        for index, frame in enumerate(VideoFile(path).frames()):
            found = found and mesh.locate(frame.gray, found.region)
            found = found or locate_in_still(frame.gray, detector, mesh)
            if found and (source != "nitymed" or index % 2 == 0):
                labels = rows.get((path.stem, index), {})
                yield Face(
                    source, person, path.stem, frame.time_s, frame.gray.copy(), found, labels
                )
