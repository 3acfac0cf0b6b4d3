"""What the user may say about a camera, checked before FFmpeg can ignore it."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from lidwatch.errors import LidwatchError
from lidwatch.sources.video.view import WHOLE_PICTURE, View

_MODE = "video_size framerate input_format pixel_format"
_DEMUXER = (
    "analyzeduration avioflags err_detect fflags flags formatprobesize fpsprobesize max_delay "
    "max_probe_packets probesize rtbufsize use_wallclock_as_timestamps"
)
_NETWORK = (
    "ca_file cert_file key_file tls_verify verifyhost timeout rw_timeout user_agent "
    "recv_buffer_size tcp_nodelay"
)
OPTION_NAMES = {
    "v4l2": f"{_MODE} channel standard",
    "avfoundation": f"{_MODE} {_DEMUXER} drop_late_frames",
    "dshow": f"{_MODE} {_DEMUXER} crossbar_video_input_pin_number use_video_device_timestamps "
    "video_device_load video_device_number video_pin_name",
    "rtsp": f"{_DEMUXER} {_NETWORK} allowed_media_types buffer_size max_port min_port "
    "reorder_queue_size rtsp_flags rtsp_transport",
    "http": f"{_DEMUXER} {_NETWORK} auth_type cookies framerate headers http_proxy max_redirects "
    "method reconnect reconnect_at_eof reconnect_delay_max reconnect_streamed referer seekable "
    "strict_mime_boundary",
}
"""By kind of camera, with FFmpeg's names."""


class CameraSettings(NamedTuple):
    """The options that `monitor`, `check` and `study run` share."""

    options: Iterable[str] = ()
    """Each is NAME=VALUE."""
    ca_file: Path | None = None
    allow_plaintext: Collection[str] = ()
    """With `camera` in it, the password may go to another host without TLS."""
    view: View = WHOLE_PICTURE


def parse_options(assignments: Iterable[str], kind: str) -> dict[str, str]:
    """The values by name, if a camera of this kind takes them all."""
    options, known = {}, OPTION_NAMES[kind].split()
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not (equals and name.isidentifier()):
            raise LidwatchError("--camera-option: write it as NAME=VALUE, such as framerate=60.")
        if name not in known:
            near = get_close_matches(name, known, n=1)
            cure = f"Did you mean {near[0]}?" if near else f"It has: {', '.join(sorted(known))}."
            raise LidwatchError(f"--camera-option: this camera has no option {name}. {cure}")
        options[name] = value
    return options
