"""Running one LiteRT network, and cutting its input out of a frame."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import count
from math import cos, hypot, sin
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from lidwatch.observation import Floats, Gray

Tensor = NDArray[np.float32]
SAMPLE_LINEARLY = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_loads = count()


class Network:
    """A network with one input, on one thread."""

    def __init__(self, model: Path | bytes, input_shape: Sequence[int] | None = None) -> None:
        content = model.read_bytes() if isinstance(model, Path) else model
        with _quiet_stderr() if next(_loads) == 0 else nullcontext():
            self._interpreter = Interpreter(model_content=content, num_threads=1)
            self._input = self._interpreter.get_input_details()[0]["index"]
            if input_shape:
                self._interpreter.resize_tensor_input(self._input, input_shape)
            self._interpreter.allocate_tensors()
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, batch: Tensor) -> list[Tensor]:
        """The outputs for `batch`, which has the input's exact shape."""
        self._interpreter.set_tensor(self._input, batch)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


@contextmanager
def _quiet_stderr() -> Iterator[None]:
    """LiteRT announces its delegate on standard error, and has no setting against that.

    It does so once. Later loads must not be silenced, or other threads' messages would be lost.
    """
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def placement(
    x_px: float, y_px: float, scale: float, angle: float, size: tuple[int, int]
) -> Floats:
    """The map from a patch of `size` (width, height) to the frame, given the patch's middle."""
    along, across = scale * cos(angle), scale * sin(angle)
    half_x, half_y = (size[0] - 1) / 2, (size[1] - 1) / 2
    return np.array(
        [
            [along, -across, x_px - along * half_x + across * half_y],
            [across, along, y_px - across * half_x - along * half_y],
        ]
    )


def cut_patch(
    gray: Gray,
    to_frame: Floats,
    size: tuple[int, int],
    averaged_from: float = 1.6,
    border: int = cv2.BORDER_REPLICATE,
) -> Gray:
    """The patch that `to_frame` places. Large reductions are averaged, which tames night noise."""
    if hypot(to_frame[0, 0], to_frame[1, 0]) < averaged_from:
        patch = cv2.warpAffine(gray, to_frame, size, None, SAMPLE_LINEARLY, border)
    else:
        twice = (2 * size[0], 2 * size[1])
        patch = cv2.warpAffine(gray, to_frame @ _HALVE, twice, None, SAMPLE_LINEARLY, border)
        patch = cv2.resize(patch, size, interpolation=cv2.INTER_AREA)
    return patch  # type: ignore[return-value]


_HALVE = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])


def as_input(patch: Gray, gain: float, offset: float) -> Tensor:
    """A grey patch as a batch of one colour picture with the values `gain * level + offset`."""
    levels = cv2.addWeighted(patch, gain, patch, 0, offset, dtype=cv2.CV_32F)
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB)[None]  # type: ignore[return-value]
