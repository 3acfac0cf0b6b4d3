"""Runs in the yardstick's environment, on videos or on pictures that have nothing in common:

yardstick_process.py VIDEO OUT.csv [VIDEO OUT.csv]...
yardstick_process.py --stills OUT.csv PICTURE...
"""

import sys
from math import dist

import av
import mediapipe

EYES = ((33, 160, 158, 133, 153, 144), (362, 385, 387, 263, 373, 380))


def ratios(landmarks, width: int, height: int) -> tuple[float, float]:
    """The usual eye aspect ratio, and the inner lips' gap over their width."""

    def span(first: int, second: int) -> float:
        return dist(
            *((landmarks[at].x * width, landmarks[at].y * height) for at in (first, second))
        )

    eyes = [(span(b, f) + span(c, e)) / (2 * span(a, d)) for a, b, c, d, e, f in EYES]
    return sum(eyes) / 2, span(13, 14) / span(78, 308)


def decoded(*paths: str):
    for path in paths:
        with av.open(path) as container:
            yield from container.decode(video=0)


def measure(frames, table: str, are_stills: bool) -> None:
    with (
        mediapipe.solutions.face_mesh.FaceMesh(are_stills, refine_landmarks=True) as mesh,
        open(table, "w") as out,  # noqa: PTH123
    ):
        out.write("time_s,eye,mouth\n")
        for frame in frames:
            faces = mesh.process(frame.to_ndarray(format="rgb24")).multi_face_landmarks
            eye, mouth = ratios(faces[0].landmark, frame.width, frame.height) if faces else ("", "")
            out.write(f"{frame.time},{eye},{mouth}\n")


if sys.argv[1] == "--stills":
    measure(decoded(*sys.argv[3:]), sys.argv[2], are_stills=True)
else:
    for video, table in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        measure(decoded(video), table, are_stills=False)
