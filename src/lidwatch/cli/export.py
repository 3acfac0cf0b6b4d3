"""`lidwatch export`."""

from pathlib import Path
from typing import Annotated

import typer

from lidwatch.cli.console import complain
from lidwatch.errors import LidwatchError, printable

app = typer.Typer()


@app.command()
def export(
    results: Annotated[
        list[Path], typer.Argument(metavar="RESULT...", help="Results, or folders of them.")
    ],
    formats: Annotated[
        list[str],
        typer.Option(
            "--format",
            "-f",
            metavar="NAME",
            help="parquet, excel, bids, elan, openlabel, svg, pdf or methods; may be repeated.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to put the files.")],
    frames: Annotated[bool, typer.Option(help="Include the data of every frame.")] = True,
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
) -> None:
    """Write results for other programs, or as a figure and a methods paragraph for a paper."""
    from lidwatch.output import exports
    from lidwatch.store.folder import find_results
    from lidwatch.store.naming import folder_names

    wanted = dict.fromkeys(map(exports.format_named, formats))
    folders, has_failed = find_results(results), False
    for folder, name in zip(folders, folder_names(folders), strict=True):
        try:
            for kind in wanted:
                for path in exports.export(
                    folder, kind, out, name=name, frames=frames, force=force
                ):
                    typer.echo(printable(path))
        except LidwatchError as error:
            complain(error)
            has_failed = True
    raise typer.Exit(int(has_failed))
