"""`lidwatch pilot`, and `review` on monitors' folders."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lidwatch.cli.console import progress_bar
from lidwatch.errors import printable

if TYPE_CHECKING:
    from fastapi import FastAPI

app = typer.Typer()


@app.command()
def pilot(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="FOLDER...", help="Monitors' folders, or folders that hold them."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")],
    time_zone: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Such as Europe/Berlin. It tells day from night where no position was logged.  "
            "[default: this machine's]",
        ),
    ] = None,
    tried: Annotated[
        list[str] | None,
        typer.Option(
            "--try",
            metavar="SECTION.NAME=VALUE",
            help="Show what this would have kept and dropped; may be repeated.",
        ),
    ] = None,
    sweep: Annotated[bool, typer.Option(help="Also try the usual thresholds.")] = True,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes for the replays.  [default: one a core]")
    ] = None,
) -> None:
    """Report true and false alerts per driving hour, from a silent pilot's reviewed folders."""
    from lidwatch.batch.workers import usable_cores
    from lidwatch.pilot.boxes import open_fleet
    from lidwatch.pilot.daylight import zone_named
    from lidwatch.pilot.finding import daylight_in_words
    from lidwatch.pilot.rates import Census
    from lidwatch.pilot.report import check_out, write_pilot_report
    from lidwatch.pilot.sweep import plan_trials, run_sweep
    from lidwatch.store.folder import REPORT

    zone = None if time_zone is None else zone_named(time_zone)
    check_out(out)
    with progress_bar("Reading folders") as progress:
        fleet = open_fleet(folders, progress)
    trials, census = plan_trials(fleet.runs, tried or (), sweep), Census(fleet, zone)
    with progress_bar("Trying other thresholds") as progress:
        swept = run_sweep(census, trials, jobs or usable_cores(), progress)
    found = write_pilot_report(out, census, swept)
    lines = [*found.sentences, daylight_in_words(census)]
    lines += (own.in_words() for own in swept.outcomes[1 : 1 + len(tried or ())])
    lines += found.notes
    if census.part().count("unreviewed"):
        lines.append(f"To review the rest, run: {_command('review', *folders)}")
    typer.secho(found.headline, bold=True)
    for line in filter(None, lines):
        typer.echo(f"  {printable(line)}")
    typer.echo(printable((out / REPORT).absolute()))


def review_shifts(folders: list[Path], serve: Callable[["FastAPI", list[str]], None]) -> None:
    """Review the episodes of monitors' folders. `serve` shows the page and prints the lines."""
    from lidwatch.pilot.boxes import open_fleet
    from lidwatch.pilot.reviewing import make_app

    with progress_bar("Reading folders") as progress:
        fleet = open_fleet(folders, progress)
    lines = [
        *(f"Left out: {cause}" for cause in fleet.left_out),
        "Decisions are kept in each monitor's folder. Ctrl+C stops the review.",
        f"For the rates, run: {_command('pilot', *folders, '--out', 'report')}",
    ]
    serve(make_app(fleet), lines)


def _command(*words: object) -> str:
    return shlex.join(map(str, ["lidwatch", *words]))
