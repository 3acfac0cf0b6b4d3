"""What tests share besides fixtures."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

OVERFLOWING = """[...document.querySelectorAll("html, section, td")]
  .filter(own => own.scrollWidth > own.clientWidth + 1).map(own => own.tagName + own.id)"""
"""A script that names the parts of a page that are wider than their room."""


def program(name):
    """The path of an outside program. Without it a test is skipped, but in CI it fails."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def run_lidwatch(*arguments, **options):
    command = [sys.executable, "-m", "lidwatch", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def lid_signal(time_s, closures):
    """Openness with straight-sided closures of (start, closing, closed, reopening) seconds."""
    corners = [(-1.0, 1.0)]
    for start, closing, closed, reopening in closures:
        times = np.cumsum([start, closing, closed, reopening])
        corners += zip(times, (1, 0, 0, 1), strict=True)
    return np.interp(time_s, *np.array(corners).T)


def write_table(path, **columns):
    rows = zip(*columns.values(), strict=True)
    lines = [",".join("" if np.isnan(cell) else f"{cell:.6f}" for cell in row) for row in rows]
    path.write_text("\n".join([",".join(columns), *lines]) + "\n")
    return path


def is_private(path):
    """Whether only its owner can open the file. Windows has no such bits."""
    return os.name == "nt" or not path.stat().st_mode & 0o077
