"""Opening a file or a stream for reading."""

from collections.abc import Mapping

import av
from av.container import InputContainer


def open_container(
    address: str,
    options: Mapping[str, str],
    format_name: str | None = None,
    timeout_s: tuple[float, float] | None = None,
) -> InputContainer:
    """`options` are FFmpeg's. `timeout_s` is for opening, and for each read."""
    return av.open(
        address, "r", format=format_name, container_options=dict(options), timeout=timeout_s
    )
