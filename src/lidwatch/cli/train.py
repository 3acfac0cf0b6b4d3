"""`lidwatch train`."""

from pathlib import Path
from typing import Annotated

import typer

from lidwatch.cli import options
from lidwatch.cli.console import progress_bar
from lidwatch.errors import printable

app = typer.Typer()


@app.command()
def train(
    context: typer.Context,
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...",
            help="Videos, studio annotations, or folders of images with .pts or .asf points.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="MODEL.npz", help="The file to write.")],
    mask: options.MaskFile = None,
    seat: options.SeatName = None,
    fps: options.Fps = None,
    config: options.Config = None,
) -> None:
    """Build a model for '--tracker aam --model'."""
    from lidwatch import training

    lacks: list[str] = []
    with progress_bar("Training") as progress:
        model = training.train(inputs, out, options.settings_from(context), progress, lacks.append)
    for sentence in lacks:
        typer.echo(sentence)
    typer.echo(f"Learnt from {model.pictures} picture(s): {printable(out)}")
