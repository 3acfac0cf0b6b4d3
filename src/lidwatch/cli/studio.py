"""`lidwatch studio` and `evaluate`."""

from contextlib import suppress
from pathlib import Path
from time import sleep
from typing import Annotated

import typer

from lidwatch.cli import options
from lidwatch.errors import printable

app = typer.Typer()


@app.command()
def studio(
    context: typer.Context,
    video: Annotated[Path, typer.Argument(metavar="VIDEO", help="A video or a folder of images.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the work is kept.  [default: beside the video]"),
    ] = None,
    port: Annotated[int, typer.Option(help="0 takes any that is free.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    tracker: options.TrackerName = None,
    model: options.Model = None,
    mask: options.MaskFile = None,
    seat: options.SeatName = None,
    fps: options.Fps = None,
    config: options.Config = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Fit the mask to frames, train an AAM on them, and label events, in a local page."""
    from lidwatch.serving import serving
    from lidwatch.studio.app import make_app
    from lidwatch.studio.session import open_session

    with (
        open_session(video, options.settings_from(context), out) as session,
        serving(make_app(session), "studio", port) as site,
        suppress(KeyboardInterrupt),
    ):
        typer.echo(f"The studio is at {site.address}")
        typer.echo(f"Work is kept in {printable(session.workspace.folder)}. Ctrl+C stops it.")
        if browser:
            site.open_in_browser()
        while True:
            sleep(60)


@app.command()
def evaluate(
    results: Annotated[
        list[Path], typer.Argument(metavar="RESULT...", help="Results, or folders of them.")
    ],
    labels: Annotated[
        list[Path],
        typer.Option(
            metavar="PATH",
            help="The studio's labels, a table, a .tag file, or a folder of them; may be repeated.",
        ),
    ],
    person: Annotated[
        str | None,
        typer.Option(metavar="REGEX", help="Finds the person in a recording's name."),
    ] = None,
    mistakes: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="List each missed and false event.")
    ] = None,
    is_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score results against labels: precision, recall, F1 and timing error for each kind."""
    from lidwatch.evaluation import evaluate, presenting

    evaluation = evaluate.evaluate(results, labels, person)
    if mistakes:
        presenting.write_mistakes(evaluation, mistakes)
    lines = map(printable, presenting.as_lines(evaluation))
    typer.echo(presenting.as_json(evaluation) if is_json else "\n".join(lines))
