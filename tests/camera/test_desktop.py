"""macOS and Windows, with FFmpeg's devices mocked: they log their modes, and refuse any other."""

from contextlib import closing
from pathlib import Path

import av
import av.logging
import pytest

from lidwatch import LidwatchError
from lidwatch.sources.camera import desktop
from lidwatch.sources.camera.devices import Device, device_address

CLIP = Path(__file__).parents[1] / "released/0.1.0/drawn.mp4"
MODES = [("1920x1080", 30), ("1280x720", 30), ("1280x720", 10), ("160x120", 30)]
LINES = {
    "avfoundation": "  {0}@[1.000000 {1:f}]fps\n",
    "dshow": "  vcodec=mjpeg  min s={0} fps=5 max s={0} fps={1:g}\n",
}


@pytest.mark.parametrize("driver", LINES)
@pytest.mark.parametrize(
    ("options", "mode"), [({}, ("1280x720", 30)), ({"framerate": "10"}, ("1280x720", 10))]
)
def test_a_camera_without_the_usual_mode_gets_its_nearest(monkeypatch, driver, options, mode):
    opened = []

    def open_device(address, options, *_):
        wanted = (options.get("video_size"), float(options.get("framerate", 29.97)))
        if wanted not in MODES:
            for each in MODES:
                av.logging.log(av.logging.INFO, driver, LINES[driver].format(*each))
            raise av.ArgumentError(22, "Invalid argument")
        opened.append(wanted)
        return av.open(str(CLIP))

    monkeypatch.setattr(desktop, "open_container", open_device)
    monkeypatch.setattr(desktop, "list_devices", lambda _: [Device("0", "Lid camera")])
    with (
        desktop.DesktopConnector("0", options, driver).connect() as connection,
        closing(connection.decoder.frames(connection.packets)) as frames,
    ):
        assert next(frames).gray.shape == (240, 320)
    assert opened == [mode]
    assert av.logging.get_level() is None


@pytest.mark.parametrize("wanted", ["1", "2", "screen"])
def test_a_screen_is_never_taken_for_a_camera(wanted):
    devices = [Device("0", "Lid camera"), Device("1", "Capture screen 0")]
    with pytest.raises(LidwatchError, match=r"Cameras here: 0 \(Lid camera\)\. "):
        device_address(wanted, devices, "avfoundation")
