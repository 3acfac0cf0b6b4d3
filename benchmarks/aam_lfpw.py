"""The AAM's fit to strangers, beside menpofit's: `python -m benchmarks.aam_lfpw DATA`.

Both learn from LFPW's training images, and fit its test images from the same starts: the mean
shape, laid on the truth and then shifted, scaled and turned at random.
"""

import argparse
import tempfile
import time
import zipfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.peers import peer_python
from benchmarks.timing import cost_of, print_table
from lidwatch.observation import Floats, Gray
from lidwatch.sources.video.images import read_image
from lidwatch.tracking.aam.fitting import Fitter
from lidwatch.tracking.aam.model import AamModel
from lidwatch.tracking.aam.shape import EYE_CORNERS
from lidwatch.training import train
from lidwatch.training.landmarks import as_vertices, read_points

MENPOFIT = ("menpofit==0.7.1", "menpo==0.11.1", "numpy<2", "scipy<1.14")
# Standard deviations. The shift is a share of the face's size.
SHIFT, SCALING, TURN_DEG = 0.03, 0.04, 4.0
INNER_POINTS = slice(17, None)
_READOUT_RIDGE = 0.3


def read_split(folder: Path) -> tuple[list[Gray], Floats]:
    paths = sorted(folder.glob("*.jpg"))
    pictures = [read_image(path).gray for path in paths]
    points = [
        read_points(path.with_suffix(".pts"), gray.shape)
        for path, gray in zip(paths, pictures, strict=True)
    ]
    return pictures, np.array(points)


def centred(shapes: Floats) -> np.ndarray:
    """Points as complex numbers around their mean, so that a similarity is one factor."""
    points = shapes @ (1, 1j)
    return points - points.mean(axis=-1, keepdims=True)


def perturbed_starts(training: Floats, truth: Floats) -> Floats:
    rng, shapes = np.random.default_rng(0), centred(training)
    mean = (shapes / (shapes @ shapes[0].conj())[:, None]).mean(axis=0)
    factors = centred(truth) @ mean.conj() / np.vdot(mean, mean)
    factors *= np.exp(rng.normal(0, (SCALING, np.radians(TURN_DEG)), (len(truth), 2)) @ (1, 1j))
    sizes_px = np.ptp(truth, axis=1).mean(axis=1, keepdims=True)
    middles_px = truth.mean(axis=1) + sizes_px * rng.normal(0, SHIFT, (len(truth), 2))
    starts = factors[:, None] * mean
    return np.dstack([starts.real, starts.imag]) + middles_px[:, None]


def fit_with_lidwatch(
    model: AamModel, pictures: list[Gray], starts: Floats
) -> tuple[Floats, Floats]:
    """Each fit's 113 vertices, and its processor time."""
    fitter, fits, cpu_s = Fitter(model.shape, model.levels), [], []
    for gray, start in zip(pictures, starts, strict=True):
        started_s = time.process_time()
        eyes_px = as_vertices(start, "a start")[EYE_CORNERS].mean(axis=1)
        fits.append(model.shape.points_px(fitter.fit(gray, model.shape.place(eyes_px)).face))
        cpu_s.append(time.process_time() - started_s)
    return np.array(fits), np.array(cpu_s)


def learn_readout(vertices: Floats, truth: Floats) -> Floats:
    """The mask has other points than iBUG's 68, so each of those is read as a blend of vertices."""
    middles = vertices.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(truth[:, 45] - truth[:, 36], axis=1)[:, None, None]
    given, wanted = (np.hstack((own - middles) / sizes) for own in (vertices, truth))
    blends = np.linalg.solve(
        given @ given.T + _READOUT_RIDGE * np.eye(len(given)), given @ wanted.T
    )
    return (blends + (1 - blends.sum(axis=0)) / len(blends)).T


def errors(fits: Floats, truth: Floats) -> Floats:
    """Each point's distance from the truth, over the distance of the outer eye corners."""
    spans_px = np.linalg.norm(truth[:, 45] - truth[:, 36], axis=1, keepdims=True)
    return np.linalg.norm(fits - truth, axis=2) / spans_px


def row(name: str, fits: Floats, truth: Floats, cpu_s: Floats | None = None) -> tuple[str, ...]:
    each = errors(fits, truth)
    return (
        name,
        f"{np.median(each.mean(axis=1)):.4f}",
        f"{np.median(each[:, INNER_POINTS].mean(axis=1)):.4f}",
        f"{np.mean(each.mean(axis=1) < 0.08):.0%}",
        "" if cpu_s is None else f"{1000 * cpu_s.mean():.1f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--alone", action="store_true", help="without menpofit")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with zipfile.ZipFile(options.data / "lfpw.zip") as archive:
            archive.extractall(folder)
        known, known_truth = read_split(folder / "trainset")
        pictures, truth = read_split(folder / "testset")
        model, starts = (
            train([folder / "trainset"], folder / "model.npz"),
            perturbed_starts(known_truth, truth),
        )
        readout = learn_readout(fit_with_lidwatch(model, known, known_truth)[0], known_truth)
        vertices, cpu_s = fit_with_lidwatch(model, pictures, starts)
        rows = [row("The starts", starts, truth), row("lidwatch", readout @ vertices, truth, cpu_s)]
        if not options.alone:
            python = peer_python("menpofit", *MENPOFIT, "opencv-python-headless<4.11")
            np.save(folder / "starts.npy", starts)
            script = Path(__file__).with_name("aam_menpofit_process.py")
            cost_of(python, "-I", script, folder, folder / "starts.npy", folder / "fits.npz")
            theirs = np.load(folder / "fits.npz")
            rows.append(row("menpofit, IGO, Wiberg", theirs["fits"], truth, theirs["cpu_s"]))
    print_table(("Fitter", "Median error", "Without the jaw", "Under 0.08", "CPU ms a fit"), rows)


if __name__ == "__main__":
    main()
