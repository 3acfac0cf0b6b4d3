"""The demo: ten seconds of a real face, staged into a drive that turns drowsy."""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from lidwatch.demo.staging import write_clip
from lidwatch.models import demo_clip, weights_folder
from lidwatch.observation import Gray
from lidwatch.output.result import Result
from lidwatch.pipeline.analysis import Progress, write_result
from lidwatch.pipeline.recordings import TrackedRecording
from lidwatch.settings import Settings, WindowSettings
from lidwatch.sources.video import VideoFile
from lidwatch.store.freshness import Request
from lidwatch.store.summary import InputFacts

FPS = 30
SIZE_PX = (360, 288)
# Frames of the clip: a stretch with the eyes open, and a blink that follows it.
OPEN_FRAMES, CLOSING_FRAMES, REOPENING_FRAMES = range(120, 167), range(167, 171), range(171, 179)
# Seconds open, how many times slower the lids then move, and seconds shut.
_DRIVE = [(4.0, 1, 0.0)] * 12 + [(3.0, 2, 0.2)] * 6 + [(2.5, 3, 0.5)] * 6
_DRIVE += [(2.5, 3, 1.4), (2.5, 3, 0.5), (2.0, 4, 0.5), (2.0, 4, 3.6), (4.0, 2, 0.2), (3.0, 2, 0.2)]
_STAGED = (
    "Nobody was drowsy here. Ten seconds of FGnet's Talking Face video were looped, and one blink "
    "was slowed and held for longer and longer. The measuring is real."
)


class _StagedRecording(TrackedRecording):
    def facts(self) -> tuple[InputFacts, list[str]]:
        facts, notes = super().facts()
        return facts.model_copy(update={"staged": _STAGED}), notes


def talking_face() -> list[Gray]:
    """The clip's frames, at half size."""
    frames = VideoFile(demo_clip()).frames()
    return [
        np.asarray(cv2.resize(frame.gray, SIZE_PX, interpolation=cv2.INTER_AREA), np.uint8)
        for frame in frames
    ]


def awake(seconds: float) -> list[int]:
    """Frame numbers that go to and fro with the eyes open, and end where the blink starts."""
    to_and_fro = [*reversed(OPEN_FRAMES), *OPEN_FRAMES[1:-1]]
    return [to_and_fro[number % len(to_and_fro)] for number in range(round(seconds * FPS))][::-1]


def closure(shut_s: float, slowness: int = 1) -> list[int]:
    """Frame numbers of the blink, slowed, and held shut for `shut_s` longer."""
    held = [REOPENING_FRAMES[0] - number % 2 for number in range(round(shut_s * FPS))]
    closing, reopening = (
        np.repeat(part, slowness).tolist() for part in (CLOSING_FRAMES, REOPENING_FRAMES)
    )
    return [*closing, *held, *reopening]


def run_demo(out: Path, overlay: bool = False, progress: Progress | None = None) -> Result:
    """Stage the drive and analyse it into `out/staged_drive`."""
    weights_folder()  # fail now, if at all
    pictures = talking_face()
    numbers = [
        n
        for open_s, slowness, shut_s in _DRIVE
        for n in (*awake(open_s), *closure(shut_s, slowness))
    ]
    settings = Settings(windows=WindowSettings(length_s=30, step_s=5))
    with tempfile.TemporaryDirectory() as scratch:
        clip = Path(scratch) / "staged_drive.mp4"
        write_clip(clip, (pictures[number] for number in numbers + awake(2)), FPS)
        recording = _StagedRecording([clip], settings)
        write_result(
            recording, out / clip.stem, Request(settings, report=True, overlay=overlay), progress
        )
    return Result(out / clip.stem)
