"""Choosing among the sizes, rates and formats that a local camera offers."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import log
from typing import NamedTuple

from lidwatch.errors import LidwatchError

_NAMED_SIZES = {"qvga": "320x240", "vga": "640x480", "hd720": "1280x720", "hd1080": "1920x1080"}
# How much a shortfall costs beside an excess. Small eyes and slow frames lose blinks, while large
# or fast ones only take processor time.
_SMALLER, _LARGER, _SLOWER, _FASTER = 3.0, 1.0, 2.0, 0.2


class Mode(NamedTuple):
    """A way in which a camera can send pictures."""

    width_px: int
    height_px: int
    fps: float
    format_name: str = ""
    """FFmpeg's name of the pixel format or codec."""


class ModeRequest:
    """The mode that the options ask for: by default 640×480 at 30 frames a second."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self._options = options
        self.mode = Mode(
            *_size_px(options.get("video_size", "vga")),
            _fps(options.get("framerate", "30")),
            options.get("input_format", options.get("pixel_format", "")),
        )

    def nearest(self, modes: Sequence[Mode]) -> Mode:
        """The closest of `modes`, and of equals the first. What the user named weighs most."""
        wanted = self.mode

        def distance(mode: Mode) -> tuple[bool, bool, float]:
            size = log(mode.width_px * mode.height_px / (wanted.width_px * wanted.height_px)) / 2
            rate = log(mode.fps / wanted.fps)
            return (
                "video_size" in self._options and mode[:2] != wanted[:2],
                "framerate" in self._options and abs(rate) > 0.01,
                max(-_SMALLER * size, _LARGER * size) + max(-_SLOWER * rate, _FASTER * rate),
            )

        return min(modes, key=distance)


def _size_px(text: str) -> tuple[int, int]:
    size = re.fullmatch(r"([1-9]\d{0,4})[x×]([1-9]\d{0,4})", _NAMED_SIZES.get(text, text.lower()))
    if not size:
        raise LidwatchError(f"--camera-option video_size={text}: write it as 1280x720.")
    return int(size[1]), int(size[2])


def _fps(text: str) -> float:
    try:
        fps = float(Fraction(text))
    except (ValueError, ArithmeticError):
        fps = 0
    if not 1 <= fps <= 10_000:
        raise LidwatchError(f"--camera-option framerate={text}: give a number from 1 to 10000.")
    return fps
