"""The list of commands."""

from typing import Annotated

import typer

from lidwatch import __version__
from lidwatch.cli import analyze, export, models, monitor, pilot, studio, study, train

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"lidwatch {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Driver-fatigue assessment from a camera."""


for commands in (analyze, monitor, pilot, train, studio, study, export):
    app.add_typer(commands.app)
app.add_typer(models.app, name="models")
