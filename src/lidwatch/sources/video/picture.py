"""A decoder's frame as an upright grey picture, without copying where none is needed."""

from functools import partial
from typing import SupportsFloat

import cv2
import numpy as np
from av.video.frame import VideoFrame
from numpy.typing import NDArray

from lidwatch.errors import LidwatchError
from lidwatch.observation import Gray
from lidwatch.sources.video.frame import Frame
from lidwatch.sources.video.view import WHOLE_PICTURE, View

MAX_FRAME_PIXELS = 8192 * 4320
_WIDE_GRAY_FORMATS = ("gray9", "gray10", "gray12", "gray14", "gray16")


def check_frame_size(name: object, width_px: int, height_px: int) -> None:
    """Refuse pictures larger than 8K video."""
    if width_px * height_px > MAX_FRAME_PIXELS:
        raise LidwatchError(
            f"{name}: its {width_px}×{height_px} frames are past the limit of 8192×4320 pixels. "
            "Scale it down or crop it to the driver."
        )


class PictureReader:
    """Turns one stream's decoded pictures into frames."""

    def __init__(
        self,
        pixel_aspect: SupportsFloat | None = None,
        top_field_first: bool = True,
        view: View = WHOLE_PICTURE,
    ) -> None:
        self.view = view
        self.width_px: int | None = None
        """Where each row ends, if the rest of it is padding."""
        self._field_rows = (0, 1) if top_field_first else (1, 0)
        self._pixel_aspect = float(pixel_aspect or 1)
        self._layout: tuple[int, int, str] | None = None
        self._bits_used = 8
        self._turn = (1, 0, 0, 1)
        self._has_luma_plane = False

    def read(self, picture: VideoFrame, time_s: float, step_s: float) -> list[Frame]:
        """One frame, or for interlaced video one for each field, half of `step_s` apart."""
        layout = (picture.width, picture.height, picture.format.name)
        is_new_layout = layout != self._layout
        if is_new_layout:
            self._layout = layout
            self._inspect(picture)
        gray = self._gray(picture, layout)
        if not picture.interlaced_frame:
            frames = [Frame(time_s, self._upright(gray), to_bgr=partial(self._bgr, picture, None))]
        else:
            frames = [
                Frame(
                    time_s + order * step_s / 2,
                    self._upright(_field(gray, first_row)),
                    to_bgr=partial(self._bgr, picture, first_row),
                )
                for order, first_row in enumerate(self._field_rows)
            ]
        frames[0].after_break = is_new_layout
        return frames

    def _inspect(self, picture: VideoFrame) -> None:
        layout, (luma, *others) = picture.format, picture.format.components
        self._has_luma_plane = (
            not (layout.is_rgb or layout.has_palette or layout.is_bayer)
            and luma.bits == 8
            and all(component.plane != luma.plane for component in others)
        )
        if layout.name.endswith("le") and 8 < luma.bits < 16:
            self._bits_used = luma.bits  # stated, so a dim picture is not taken for 8 bits
        if (matrix := picture.side_data.get("DISPLAYMATRIX")) is not None:
            entries = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]
            a, b, c, d = np.rint(entries / max(1, np.abs(entries).max())).astype(int).tolist()
            self._turn = (a, b, c, d)

    def _gray(self, picture: VideoFrame, layout: tuple[int, int, str]) -> Gray:
        width, height, format_name = layout
        if self._has_luma_plane:
            plane = picture.planes[0]
            if plane.line_size > 0:
                gray = np.ndarray((height, width), np.uint8, plane, 0, (plane.line_size, 1))  # type: ignore[arg-type]
                gray.flags.writeable = False  # the decoder predicts later frames from it
                return gray
        if format_name.startswith(_WIDE_GRAY_FORMATS):
            # Infrared cameras put 10 or 12 bits in a 16-bit format without saying so.
            native = format_name.endswith("le")
            wide = (picture if native else picture.reformat(format="gray16le")).planes[0]
            levels = np.ndarray((height, width), "<u2", wide, 0, (wide.line_size, 2))  # type: ignore[arg-type]
            self._bits_used = max(self._bits_used, int(levels.max()).bit_length())
            return np.asarray(levels >> (self._bits_used - 8), np.uint8)
        return np.asarray(picture.to_ndarray(format="gray"), np.uint8)

    def _bgr(self, picture: VideoFrame, first_row: int | None) -> NDArray[np.uint8]:
        if picture.format.name.startswith(_WIDE_GRAY_FORMATS):
            gray = self._gray(picture, (picture.width, picture.height, picture.format.name))
            bgr = np.repeat(gray[..., None], 3, axis=2)
        else:
            bgr = np.array(picture.to_ndarray(format="bgr24"), np.uint8)
        upright = self._upright(bgr if first_row is None else _field(bgr, first_row))
        return np.ascontiguousarray(upright)

    def _upright(self, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
        result: cv2.typing.MatLike = image[:, : self.width_px]
        if self._pixel_aspect != 1:
            stretch_x, stretch_y = max(self._pixel_aspect, 1), max(1 / self._pixel_aspect, 1)
            result = cv2.resize(result, None, fx=stretch_x, fy=stretch_y)
        # The display matrix sends (x, y) to (a x + c y, b x + d y); it may hold a mirror.
        a, b, c, d = self._turn
        if a == 0:
            result, a, d = cv2.transpose(result), c, b
        if a < 0 or d < 0:
            result = cv2.flip(result, -1 if a < 0 and d < 0 else int(a < 0))
        return self.view.apply(np.asarray(result, np.uint8))


def _field(woven: NDArray[np.uint8], first_row: int) -> NDArray[np.uint8]:
    """Every other row, stretched to the full height."""
    height, width = woven.shape[:2]
    to_field = np.array([[1, 0, 0], [0, 0.5, -first_row / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    field = cv2.warpAffine(
        woven[first_row::2], to_field, (width, height), None, flags, cv2.BORDER_REPLICATE
    )
    return np.asarray(field, np.uint8)
