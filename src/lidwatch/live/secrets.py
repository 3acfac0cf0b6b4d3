"""The secrets that a live run reads."""

import os
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.storage import read_text


def read_secret(name: str) -> str | None:
    """The environment variable `name`, or the content of the file that `name`_FILE names."""
    path = os.environ.get(f"{name}_FILE")
    secret = (read_text(Path(path), 10_000) if path else os.environ.get(name, "")).strip()
    if not secret.isprintable():
        raise LidwatchError(f"{name}: it holds more than one line. Keep only the secret itself.")
    return secret or None
