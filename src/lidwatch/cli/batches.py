"""What a batch prints as it goes."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from lidwatch.cli.console import progress_bar, show_result
from lidwatch.errors import printable

if TYPE_CHECKING:
    from lidwatch.batch import Batch, Outcome

_LOG_EVERY_S = 30


def show_batch(run: Callable[..., Batch], inputs: Sequence[Path]) -> None:
    """Run a batch with its progress and outcomes shown. Exit with status 1 if any input failed."""
    label = inputs[0].name if len(inputs) == 1 else f"{len(inputs)} inputs"
    with progress_bar(label) as bar:
        batch = run(progress=bar or _ProgressLog().tell, on_outcome=_show_outcome)
    if len(batch.outcomes) > 1:
        counts = Counter(outcome.status.replace("_", " ") for outcome in batch.outcomes)
        typer.echo(f"Done: {', '.join(f'{count} {status}' for status, count in counts.items())}.")
    elif batch.outcomes[0].has_result:
        if batch.outcomes[0].status == "kept":
            typer.echo("The result is up to date.")
        show_result(*batch.results)
    for note in batch.notes:
        typer.echo(printable(note))
    if batch.index:
        typer.echo(printable(batch.index.absolute()))
    raise typer.Exit(1 if batch.failures else 0)


class _ProgressLog:
    """Progress for a log file, where no bar can be drawn."""

    def __init__(self) -> None:
        self._began_s = self._told_s = time.monotonic()

    def tell(self, done: float, total: float | None) -> None:
        from lidwatch.wording import clock

        now_s = time.monotonic()
        if now_s - self._told_s >= _LOG_EVERY_S and total and 0 < done < total:
            self._told_s, left_s = now_s, (now_s - self._began_s) * (total - done) / done
            typer.echo(f"{done / total:.0%} done, about {clock(left_s)} left")


def _show_outcome(outcome: Outcome, inputs: int) -> None:
    """Only `print` goes above the progress bar; `typer.echo` would write across it."""
    from lidwatch.output.result import Result

    if outcome.status == "passed_over":
        print(f"Passed over {printable(outcome.problem)}", flush=True)
    elif outcome.status == "failed":
        print(f"lidwatch: {printable(outcome.problem)}", file=sys.stderr, flush=True)
    elif inputs > 1:
        verdict = Result(outcome.folder).verdict
        name = f"{outcome.folder.name}{' (up to date)' * (outcome.status == 'kept')}:"
        print(printable(" ".join([name, verdict.headline, *verdict.notes])), flush=True)
