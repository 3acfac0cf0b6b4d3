import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from lidwatch import demo
from tests.support import program


def _encoded(gray, fourcc, padding_px):
    """A picture as a camera sends it, and the length of its rows."""
    if fourcc == "MJPG":
        return cv2.imencode(".jpg", gray)[1].tobytes(), 0
    gray = np.pad(gray, ((0, 0), (0, padding_px)), constant_values=255)
    rows = {
        "YUYV": lambda: np.dstack([gray, np.full_like(gray, 128)]).reshape(len(gray), -1),
        "NV12": lambda: np.vstack([gray, np.full_like(gray[::2], 128)]),
        "Y10_": lambda: gray.astype("<u2") << 2,
    }.get(fourcc, lambda: gray)()
    return rows.tobytes(), rows[0].nbytes


class MockCamera:
    """Steers v4l2_driver.c, which shows a face with open eyes to any process that has `env`."""

    def __init__(self, folder, driver, pictures):
        self._folder, self.pictures, self.path = folder, pictures, folder / "video"
        self.env = os.environ | {
            "LD_PRELOAD": str(driver),
            "MOCK_CAMERA": str(folder),
            "MALLOC_PERTURB_": "165",
        }

    def offer(self, *modes, padding_px=0):
        """Plug it in, with modes such as `GREY 360x288 30`."""
        lines = []
        for fourcc, size, fps in map(str.split, modes):
            width, height = map(int, size.split("x"))
            with (self._folder / f"{fourcc}-{size}").open("wb") as file:
                for picture in self.pictures:
                    gray = cv2.resize(picture, (width, height))
                    content, row_bytes = _encoded(gray, fourcc, padding_px)
                    file.write(len(content).to_bytes(4, sys.byteorder) + content)
            lines.append(f"{fourcc} {width} {height} {fps} {row_bytes}\n")
        (self._folder / "modes").write_text("".join(lines))
        self.plug_in()

    def plug_in(self):
        self.path.symlink_to(os.devnull)

    def unplug(self):
        self.path.unlink()

    def become(self, state):
        (self._folder / state).touch()

    def stall(self):
        self.become("stalled")

    def resume(self):
        (self._folder / "stalled").unlink()


@pytest.fixture(scope="session")
def v4l2_driver(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("V4L2 is Linux's")
    library, source = tmp_path_factory.mktemp("driver") / "v4l2.so", "v4l2_driver.c"
    options = ("-shared", "-fPIC", "-o", library, Path(__file__).with_name(source))
    subprocess.run([program("cc"), *options, "-ldl"], check=True)
    return library


@pytest.fixture
def webcam(tmp_path, v4l2_driver, face):
    (tmp_path / "camera").mkdir()
    return MockCamera(tmp_path / "camera", v4l2_driver, [face[n] for n in demo.awake(0.4)])
