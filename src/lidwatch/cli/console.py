"""What commands print. Users' text is never read as markup or as terminal codes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from lidwatch.errors import hide_addresses, printable

if TYPE_CHECKING:
    from lidwatch.output.result import Result

_COLOURS = {"danger": "red", "warning": "yellow", "unknown": "yellow", "clear": "green"}


def complain(error: Exception) -> None:
    """Print an error as one line on standard error."""
    is_about_file = isinstance(error, OSError) and error.filename
    message = (
        f"{error.filename}: {error.strerror}."
        if isinstance(error, OSError) and is_about_file
        else error
    )
    typer.echo(f"lidwatch: {printable(hide_addresses(str(message)))}", err=True)


def show_result(result: Result) -> None:
    """Print a result's account, ending with the path of its report or folder."""
    from lidwatch.store.folder import REPORT

    verdict, report = result.verdict, result.folder / REPORT
    headline = typer.style(verdict.headline, _COLOURS[verdict.level], bold=True)
    typer.echo(f"{printable(result.summary.input.name)}: {headline}")
    for line in (*verdict.sentences, *verdict.notes):
        typer.echo(f"  {printable(line)}")
    typer.echo(printable((report if report.exists() else result.folder).absolute()))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, float | None], None] | None]:
    """Yield a function of the amount done and the total, or `None` if nobody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress(
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),
    )
    with bar:
        task = bar.add_task(escape(printable(label)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
