"""What only a live run needs to be told, and the secrets that it reads."""

import os
import re
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from lidwatch.errors import LidwatchError
from lidwatch.settings import Section, explain
from lidwatch.storage import read_text

_DEVICE_NAME = r"^[A-Za-z0-9_.-]{1,64}$"  # it is a level of an MQTT topic


def _host_name() -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "_", socket.gethostname())[:64] or "lidwatch"


class LiveSettings(Section):
    """Each field is the `lidwatch monitor` option of the same name."""

    out: Path | None = None
    rollover_min: Annotated[int, Field(ge=1, le=1440)] = 60
    jsonl: bool = False
    mute: bool = False
    hook: str | None = None
    vehicle: Path | None = None
    pace: Annotated[float, Field(ge=0)] = 1.0
    camera_options: tuple[str, ...] = ()
    unattended: bool = False
    dashboard: bool = True
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 0
    device: str = Field(default_factory=_host_name, pattern=_DEVICE_NAME)
    mqtt: str | None = Field(default=None, repr=False)
    webhook: str | None = Field(default=None, repr=False)
    ca_file: Path | None = None
    allow_plaintext: tuple[str, ...] = ()
    outbox: Path | None = None
    lsl: bool = False
    clips: bool = False
    clip_quota_mb: Annotated[float, Field(gt=0)] = 500.0


def live_settings(options: Mapping[str, object]) -> LiveSettings:
    """The settings among a command's options. One that is `None` keeps its default."""
    given = {name: options.get(name) for name in LiveSettings.model_fields}
    try:
        return LiveSettings.model_validate(
            {name: value for name, value in given.items() if value is not None}
        )
    except ValidationError as error:
        name, _, rest = explain(error).partition(" ")
        raise LidwatchError(f"--{name.replace('_', '-')} {rest}. See docs/monitor.md.") from None


def read_secret(name: str) -> str | None:
    """The environment variable `name`, or the content of the file that `name`_FILE names."""
    path = os.environ.get(f"{name}_FILE")
    secret = (read_text(Path(path), 10_000) if path else os.environ.get(name, "")).strip()
    if not secret.isprintable():
        raise LidwatchError(f"{name}: it holds more than one line. Keep only the secret itself.")
    return secret or None
