"""Opening a file or a stream for reading, with either of the PyAV versions in use."""

from collections.abc import Mapping
from typing import Any

import av
from av.container import InputContainer

# Cameras write tags that are not UTF-8. PyAV 18, the last for Python 3.11, fails on them unless it
# is told otherwise; later versions never do, and have no such parameter.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
)


def open_container(
    address: str,
    options: Mapping[str, str],
    format_name: str | None = None,
    timeout_s: tuple[float, float] | None = None,
) -> InputContainer:
    """`options` are FFmpeg's. `timeout_s` is for opening, and for each read."""
    container: InputContainer = av.open(
        address,
        "r",
        format=format_name,
        container_options=dict(options),
        timeout=timeout_s,
        **_LENIENT_TAGS,
    )
    return container
