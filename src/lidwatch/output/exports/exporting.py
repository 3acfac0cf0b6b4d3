"""Choosing the writer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.output.exports.bids import write_bids
from lidwatch.output.exports.destination import ExportFolder
from lidwatch.output.exports.elan import write_elan
from lidwatch.output.exports.openlabel import write_openlabel
from lidwatch.output.exports.tabular import write_parquet, write_workbook
from lidwatch.output.exports.timeline import write_timeline
from lidwatch.output.result import Result
from lidwatch.store.naming import safe_name

FORMATS: dict[str, Callable[[Result, ExportFolder], None]] = {
    "parquet": write_parquet,
    "excel": write_workbook,
    "bids": write_bids,
    "elan": write_elan,
    "openlabel": write_openlabel,
    "svg": partial(write_timeline, kind="svg"),
    "pdf": partial(write_timeline, kind="pdf"),
    "methods": lambda result, to: to.text(f"{to.stem}.methods.txt", result.methods + "\n"),
}
_SUFFIXES = {"xlsx": "excel", "eaf": "elan"}


def format_named(name: str) -> str:
    """The key in `FORMATS` that `name` stands for."""
    key = name.strip().lower()
    key = _SUFFIXES.get(key, key)
    if key not in FORMATS:
        raise LidwatchError(f"There is no format {name!r}. Choose from: {', '.join(FORMATS)}.")
    return key


def export(
    result: Result | Path | str,
    format: str,
    out: Path | str,
    *,
    name: str | None = None,
    frames: bool = True,
    force: bool = False,
) -> list[Path]:
    """Write a result for another program, or for a paper.

    Args:
        result: A result, or its folder.
        format: `parquet`, `excel`, `bids`, `elan`, `openlabel`, `svg`, `pdf` or `methods`.
        out: The folder to write into.
        name: What the files are called after. By default it is the result's folder.
        frames: Whether to include the data of every frame.
        force: Whether to replace a file that differs.

    Returns:
        The files that were written.

    Example:
        ```python
        lidwatch.export("results/drive", "pdf", "figures")
        ```
    """
    write = FORMATS[format_named(format)]
    result = result if isinstance(result, Result) else Result(result)
    stem = safe_name(name or result.folder.resolve().name)
    destination = ExportFolder(Path(out), stem, frames, force)
    try:
        write(result, destination)
    except OSError as error:
        raise LidwatchError(
            f"{out}: {error.strerror}. The {format} export was not finished."
        ) from error
    return destination.written
