"""Stage the tutorials' videos from the demo's clip. Nobody in them is really tired.

Usage: python examples/tutorials/stage_footage.py study|cab FOLDER

The clip's open eyes are looped, and its one blink is slowed down and held for chosen times.
"""

import sys
from pathlib import Path

import numpy as np

from lidwatch import demo
from lidwatch.demo.staging import write_clip

SESSION_FRAMES = 60 * demo.FPS
SHEET = """\
person,session,recording,markers
p01,rested,p01-rested.mp4,blocks.csv
p01,night,p01-night-1.mp4,blocks.csv
p01,night,p01-night-2.mp4,
p02,rested,p02-rested.mp4,blocks.csv
p02,night,p02-night.mp4,blocks.csv
"""
BLOCKS = """\
block,start_s,end_s
early,0,30
late,30,60
"""


def frame_numbers(*shut_s):
    """Three seconds of open eyes before each closure. The longer it is, the slower the lids."""
    numbers = []
    for seconds in shut_s:
        numbers += demo.awake(3) + demo.closure(seconds, slowness=2 if seconds else 1)
    return numbers


def stage_study(folder, face):
    """Two people, each rested and at night. The second is the first one's mirror image."""
    mirrored = [np.ascontiguousarray(picture[:, ::-1]) for picture in face]

    def session(pictures, *shut_s):
        numbers = frame_numbers(*shut_s, *[0] * 18)[:SESSION_FRAMES]
        return [pictures[number] for number in numbers]

    night = session(face, 0, 0, 0.1, 0, 0.1, 0.2, 0.1, 0.2, 0.6, 1.5, 0.6, 3.5, 0.6)
    videos = {
        "p01-rested": session(face),
        "p01-night-1": night[: 40 * demo.FPS],
        "p01-night-2": night[40 * demo.FPS :],
        "p02-rested": session(mirrored, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1.5),
        "p02-night": session(mirrored, 0, 0, 0, 0.1, 0, 0.1, 0, 0.1, 0.2, 0.6, 0.2, 0.6, 0.6, 0.2),
    }
    for name, pictures in videos.items():
        write_clip(folder / f"{name}.mp4", pictures, demo.FPS)
    (folder / "study.csv").write_text(SHEET)
    (folder / "blocks.csv").write_text(BLOCKS)


def stage_cab(folder, face):
    """A short drive with a microsleep and a sleep."""
    numbers = frame_numbers(0, 0, 1.2, 0, 0, 3.5, 0) + demo.awake(2)
    write_clip(folder / "camera.mp4", (face[number] for number in numbers), demo.FPS)


if __name__ == "__main__":
    stages = {"study": stage_study, "cab": stage_cab}
    if len(sys.argv) != 3 or sys.argv[1] not in stages:
        sys.exit(__doc__)
    folder = Path(sys.argv[2])
    if folder.exists():
        sys.exit(f"{folder} exists already. Name a new folder.")
    face = demo.talking_face()
    folder.mkdir(parents=True)
    stages[sys.argv[1]](folder, face)
    print(f"The staged footage is in {folder}.")
