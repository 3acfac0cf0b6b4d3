"""Writing staged footage."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from lidwatch.observation import Gray

_NOISE_MARGIN = 64


def write_clip(path: Path, pictures: Iterable[Gray | None], fps: float, noise: float = 1.5) -> None:
    """Encode grey pictures as H.264. `None` is a dropped frame.

    Each gets fresh noise, or a held one would be frozen.
    """
    rng, sheet = np.random.default_rng(0), None
    with av.open(str(path.absolute()), "w") as container:
        options = {"preset": "ultrafast", "crf": "18"}
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        for number, picture in enumerate(pictures):
            if picture is None:
                continue
            height, width = (side // 2 * 2 for side in picture.shape)
            if sheet is None:
                stream.codec_context.width, stream.codec_context.height = width, height
                shape = (height + _NOISE_MARGIN, width + _NOISE_MARGIN)
                sheet = np.rint(rng.normal(0, noise, shape)).astype(np.int16)
            top, left = rng.integers(_NOISE_MARGIN, size=2)
            planes = np.full((height * 3 // 2, width), 128, np.uint8)
            grain = sheet[top : top + height, left : left + width]
            planes[:height] = cv2.add(picture[:height, :width], grain, dtype=cv2.CV_8U)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
