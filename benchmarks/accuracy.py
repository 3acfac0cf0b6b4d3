"""Accuracy beside the yardstick: `python -m benchmarks.accuracy DATA`."""

import argparse
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

import lidwatch
from benchmarks import datasets
from benchmarks.scenarios.film import alert_times_s, spans
from benchmarks.timing import print_table
from benchmarks.yardstick import Spans, read_ratios, run_yardstick
from lidwatch.evaluation import compare_spans, score
from lidwatch.models.bundled import EYE_READER
from lidwatch.observation import EyeState
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.sources.video import Frame, VideoFile
from lidwatch.tracking.neural import readers
from lidwatch.tracking.neural.network import cut_patch, placement
from tools.crops import is_labelled_open
from tools.faces import read_rows, stills, zipped_gray
from tools.people import part_of

Row = tuple[str, str, str]
MRL_EYE_SHARE = 0.55  # of the picture's side


def closures(result: lidwatch.Result) -> Spans:
    return sorted(spans(result, "blink") + spans(result, "long_closure"))


def f1(comparisons: list) -> str:
    scored = score(comparisons)
    errors = f"{scored.missed} missed, {scored.false} false of {scored.hits + scored.missed}"
    return f"{scored.f1.value:.3f} ({errors})"


def dimmed_copy(path: Path, folder: Path) -> Path:
    """Grey, at a quarter of the brightness, with fresh noise, and at the frames' own times."""
    copy, rng = folder / f"{path.stem}.mkv", np.random.default_rng(0)
    with av.open(str(copy), "w") as container:
        stream = container.add_stream("ffv1", 1000, width=320, height=240, pix_fmt="gray")
        for frame in VideoFile(path).frames():
            dim = (
                (frame.gray / 4 + rng.normal(0.5, 1.5, frame.gray.shape))
                .clip(0, 255)
                .astype(np.uint8)
            )
            picture = av.VideoFrame.from_ndarray(dim, "gray")
            picture.pts = round(frame.time_s * 1000)
            container.mux(stream.encode(picture))
    return copy


def zju(data: Path) -> Iterator[Row]:
    clips = datasets.zju_clips(data)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [clip.path for clip in clips] + [
            dimmed_copy(clip.path, Path(scratch)) for clip in clips
        ]
        results = [lidwatch.analyze(path) for path in paths]
        readings, _ = run_yardstick(paths)
    found = ([closures(result) for result in results], [reading.closures() for reading in readings])

    def blink_row(name: str, first: int, wanted: Callable[[datasets.ZjuClip], bool]) -> Row:
        ours, theirs = (
            f1(
                [
                    (clip.person, compare_spans(own, clip.blinks, span_s=clip.time_s[[0, -1]]))
                    for clip, own in zip(clips, each[first:], strict=False)
                    if wanted(clip)
                ]
            )
            for each in found
        )
        return f"ZJU blink F1, {name}", ours, theirs

    yield blink_row("all", 0, lambda clip: True)
    yield blink_row(
        "the four people never trained on", 0, lambda clip: part_of(clip.person) == "test"
    )
    yield blink_row("glasses", 0, lambda clip: clip.has_glasses)
    yield blink_row("no glasses", 0, lambda clip: not clip.has_glasses)
    yield blink_row("grey and dimmed (staged)", len(clips), lambda clip: True)
    signals = (
        [result.frames.select("time_s", "eye_openness").to_numpy().T for result in results],
        [(reading.time_s, reading.eye) for reading in readings],
    )
    ours, theirs = (
        np.concatenate(
            [
                eye[np.abs(time_s - clip.time_s[:, None]).argmin(axis=1)]
                for clip, (time_s, eye) in zip(clips, each, strict=False)
            ]
        )
        for each in signals
    )
    is_shut, is_open = (
        np.concatenate([clip.is_shut for clip in clips]),
        ~np.concatenate([clip.is_in_blink for clip in clips]),
    )
    yield (
        "ZJU shut frames that read 0.2 or less",
        *(f"{np.mean(eye[is_shut] <= 0.2):.1%}" for eye in (ours, theirs)),
    )
    is_stranger = np.concatenate(
        [[part_of(clip.person) == "test"] * len(clip.time_s) for clip in clips]
    )
    yield (
        "The same, of the four never trained on",
        *(f"{np.mean(eye[is_shut & is_stranger] <= 0.2):.1%}" for eye in (ours, theirs)),
    )
    yield (
        "ZJU frames outside blinks that read over 0.5",
        *(f"{np.mean(eye[is_open] > 0.5):.1%}" for eye in (ours, theirs)),
    )
    alarms = sum(
        len(alert_times_s(result, kind)) for result in results for kind in ("microsleep", "sleep")
    )
    yield (
        "ZJU false microsleeps, both copies",
        str(alarms),
        str(sum(len(reading.microsleeps_s()) for reading in readings)),
    )


def eyeblink8(data: Path) -> Iterator[Row]:
    tables = datasets.eyeblink8_tables(data)
    ours = [
        (path.stem, compare_spans(closures(lidwatch.analyze(path)), blinks))
        for path, blinks in tables.items()
    ]
    signals = {path: read_ratios(path) for path in tables}
    theirs = [
        (path.stem, compare_spans(signals[path].closures(), blinks))
        for path, blinks in tables.items()
    ]
    yield "Eyeblink8 signals, blink F1", f1(ours), f1(theirs)


def mrl(data: Path) -> Iterator[Row]:
    size, is_right = readers.EYE_PATCH_SIZE, []
    reader = readers.PatchReader(EYE_READER, size, 1, readers.FIRST_LOGIT + len(EyeState))
    for person, name, gray, _ in stills(data, "mrl"):
        if part_of(person) != "test":
            continue
        middle, width_px = np.full(2, len(gray) / 2), MRL_EYE_SHARE * len(gray)
        for _ in range(2):  # the second reading is centred by the first, as in a video
            to_frame = placement(*middle, width_px / readers.EYE_WIDTH_PX, 0, size)
            _, right, down, *logits = reader.read(cut_patch(gray, to_frame, size))[0]
            middle += np.array([right, down]) * width_px
        is_right.append((logits[EyeState.OPEN] > logits[EyeState.SHUT]) == is_labelled_open(name))
    yield (
        f"MRL open against closed, {len(is_right):,} eyes",
        f"{np.mean(is_right):.1%}",
        "needs a whole face",
    )


def talking(data: Path) -> Iterator[Row]:
    clips = sorted(data.glob("talking/*"))
    ours = sum(len(spans(lidwatch.analyze(path), "yawn")) for path in clips)
    theirs = sum(len(reading.yawns()) for reading in run_yardstick(clips)[0])
    yield f"False yawns in {len(clips)} clips of talking and weeping", str(ours), str(theirs)


def head_pose(data: Path) -> Iterator[Row]:
    rows = [
        row
        for row in read_rows(data / "pointing04.csv")
        if abs(int(row["pan_deg"])) <= 45 and abs(int(row["tilt_deg"])) <= 30
    ]
    with zipfile.ZipFile(data / "pointing04.zip") as archive:
        seen = [
            make_tracker(lidwatch.Settings().tracking).observe(
                Frame(0, zipped_gray(archive, row["file"]))
            )
            for row in rows
        ]
    table = np.array(
        [
            (
                int(row["subject"]),
                -int(row["pan_deg"]),
                int(row["tilt_deg"]),
                face.yaw_deg,
                face.pitch_deg,
            )
            for row, face in zip(rows, seen, strict=True)
        ]
    )
    is_tracked = np.isfinite(table[:, 3])
    people = [
        own - own.mean(axis=0)
        for person in set(table[:, 0])
        for own in [table[is_tracked & (table[:, 0] == person)]]
    ]
    _, pan, tilt, yaw, pitch = np.concatenate(people).T
    own_r = np.mean([np.corrcoef(own[:, 2], own[:, 4])[0, 1] for own in people])
    yield f"Pointing'04 faces tracked, of {len(rows)}", f"{is_tracked.mean():.1%}", ""
    yield "Pointing'04 mean yaw error", f"{np.abs(yaw - pan).mean():.2f}°", ""
    yield (
        "Pointing'04 pitch against tilt",
        f"r = {np.corrcoef(tilt, pitch)[0, 1]:.3f} pooled, {own_r:.3f} a person",
        "",
    )


PARTS = {part.__name__: part for part in (zju, eyeblink8, mrl, talking, head_pose)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=list(PARTS), action="append")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rows = (row for name in options.only or PARTS for row in PARTS[name](options.data))
    print_table(("Measure", "lidwatch", "Yardstick"), rows)
