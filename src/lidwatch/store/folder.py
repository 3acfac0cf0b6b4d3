"""A result folder's files, and finding such folders."""

from collections.abc import Iterable
from pathlib import Path

from lidwatch.errors import LidwatchError

SUMMARY, REPORT, OVERLAY = "summary.json", "report.html", "overlay.mp4"
OBSERVATIONS, ALERTS, EPISODES = "observations.bin", "alerts.csv", "episodes.csv"
"""The log: what was seen, and what the online analyser made of it at the time."""
VEHICLE = "logged_vehicle.csv"
"""Part of a monitor's log: what it was told of the speed and the ignition."""
FRAMES, EVENTS, WINDOWS = "frames.csv", "events.csv", "windows.csv"
TABLES = (FRAMES, EVENTS, WINDOWS, ALERTS, EPISODES)
BLOCKS = "blocks.csv"
AUTOMATIC = {name: f"automatic_{name}" for name in (*TABLES, BLOCKS)}
"""The names that the tables keep beside those that labels have corrected."""
EDITABLE = (*TABLES, BLOCKS, *AUTOMATIC.values(), REPORT, OVERLAY, SUMMARY)
MONITOR_RECORD = "monitor.json"
INCOMING = ".incoming"
"""A finished result that is taking the place of the folder's files."""
OBSERVATIONS_MARK = b'{"format": "lidwatch observations"'


def is_result_folder(path: Path) -> bool:
    """Whether lidwatch made `path`, finished or not."""
    if not (path / OBSERVATIONS).is_file():
        return (path / INCOMING / OBSERVATIONS).is_file()
    with (path / OBSERVATIONS).open("rb") as file:
        return file.read(len(OBSERVATIONS_MARK)) == OBSERVATIONS_MARK


def results_in(folder: Path) -> list[Path]:
    """The result folders directly in `folder`, finished or not, by name."""
    return sorted(
        path
        for path in folder.iterdir()
        if not path.name.startswith(".") and is_result_folder(path)
    )


def find_results(paths: Iterable[Path]) -> list[Path]:
    """The result folders that `paths` are or hold, each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        folders = [path] if is_result_folder(path) else results_in(path) if path.is_dir() else []
        if not folders:
            raise LidwatchError(
                f"{path}: it is no result and holds none. Give a folder from `lidwatch analyze`."
            )
        found |= {folder.resolve(): folder for folder in folders}
    return list(found.values())
