"""`lidwatch studio`, `review` and `evaluate`."""

import shlex
import zlib
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING, Annotated

import typer

from lidwatch.cli import options, pilot
from lidwatch.errors import LidwatchError, printable

if TYPE_CHECKING:
    from fastapi import FastAPI

app = typer.Typer()
_Port = Annotated[int, typer.Option(help="0 takes any that is free.")]
_Browser = Annotated[bool, typer.Option(help="Open the page in the browser.")]
_USUAL_PORTS = range(21_000, 32_000)


@app.command()
def studio(
    context: typer.Context,
    video: Annotated[Path, typer.Argument(metavar="VIDEO", help="A video or a folder of images.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the work is kept.  [default: beside the video]"),
    ] = None,
    port: _Port = 0,
    browser: _Browser = True,
    tracker: options.TrackerName = None,
    model: options.Model = None,
    mask: options.MaskFile = None,
    seat: options.SeatName = None,
    fps: options.Fps = None,
    start_s: options.Start = None,
    end_s: options.End = None,
    region: options.Region = None,
    stream: options.StreamNumber = None,
    rotate_deg: options.Rotate = None,
    config: options.Config = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Fit the mask to frames, train an AAM on them, and label events, in a local page."""
    from lidwatch.studio.app import make_app
    from lidwatch.studio.session import open_session

    with open_session(video, options.settings_from(context), out) as session:
        folder = session.workspace.folder
        lines = [f"Work is kept in {folder}. Ctrl+C stops it."]
        _serve(make_app(session), "studio", [folder, video], port, browser, lines)


@app.command()
def review(
    results: Annotated[
        list[Path], typer.Argument(metavar="RESULT...", help="Results, or folders of them.")
    ],
    port: _Port = 0,
    browser: _Browser = True,
    events: Annotated[
        bool, typer.Option("--events", help="In monitors' folders, review events, not episodes.")
    ] = False,
) -> None:
    """Confirm, reject and mend the events of results, the least certain first, in a local page.

    In monitors' folders, judge each episode true or false from its clip.
    """
    from lidwatch.pilot.boxes import find_shifts, is_pilot

    if not events and is_pilot(results):
        pilot.review_shifts(
            results, lambda page, lines: _serve(page, "review", results, port, browser, lines)
        )
        return
    from lidwatch.studio.review import Review
    from lidwatch.studio.review_app import make_review_app

    opened = Review(results)
    labels = [word for path in opened.paths for word in ("--labels", path)]
    words = ["lidwatch", "rescore", *opened.paths, "--out", "reviewed", *labels]
    command = shlex.join(map(str, words))
    advice = ["To correct the results with your decisions, run:", f"  {command}"]
    lines = [
        *(f"Left out: {problem}" for problem in opened.problems),
        "Decisions are kept in each result's folder. Ctrl+C stops the review.",
        *advice,
    ]
    if not events and find_shifts(results):
        lines.insert(0, "To judge a monitor's episodes, give its folders without other results.")
    _serve(make_review_app(opened, command), "review", results, port, browser, lines)
    typer.echo("\n".join(map(printable, advice)))


def _serve(
    page: "FastAPI", name: str, work: Sequence[Path], port: int, browser: bool, lines: list[str]
) -> None:
    """Until Ctrl+C. The same work gets the same port, as a browser keeps unsent changes by it."""
    from lidwatch.serving import serving

    paths = b"".join(sorted(bytes(path.resolve()) for path in work))
    usual_port = _USUAL_PORTS[zlib.crc32(paths) % len(_USUAL_PORTS)]
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            site = stack.enter_context(serving(page, name, port or usual_port))
        except LidwatchError:
            site = stack.enter_context(serving(page, name, port))
        typer.echo("\n".join(map(printable, [f"The {name} is at {site.address}", *lines])))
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
