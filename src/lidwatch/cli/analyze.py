"""`lidwatch demo`, `analyze`, `rescore` and `calibrate`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lidwatch.cli import options
from lidwatch.cli.batches import show_batch
from lidwatch.cli.console import progress_bar, show_result
from lidwatch.errors import printable
from lidwatch.storage import check_same_kind

app = typer.Typer()
Out = Annotated[Path, typer.Option(metavar="DIR", help="Each input gets a folder in this one.")]
Report = Annotated[bool, typer.Option(help="Write report.html.")]
Jobs = Annotated[
    int, typer.Option("--jobs", "-j", metavar="N", help="Worker processes; 0 is one for each core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Overlay = Annotated[
    bool, typer.Option("--overlay", help="Also write a video with the mask and the traces.")
]
Join = Annotated[
    bool, typer.Option("--join", help="The inputs, in this order, are the chunks of one recording.")
]
Markers = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A table of blocks, to be measured in blocks.csv."),
]
Sync = Annotated[
    list[str] | None,
    typer.Option(
        metavar="T=CLOCK",
        help="At time T, the markers' clock read CLOCK. Give two to correct its drift.",
    ),
]
StartTime = Annotated[
    str | None,
    typer.Option(metavar="ISO8601", help="The clock at time 0, with its zone. Tables gain utc."),
]


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to put it.")] = Path(
        "lidwatch-demo"
    ),
    overlay: Overlay = False,
) -> None:
    """Analyse a real face, staged into a drive that turns drowsy."""
    from lidwatch.demo import run_demo

    with progress_bar("Demo") as progress:
        result = run_demo(out, overlay, progress)
    show_result(result)


@app.command()
def analyze(
    context: typer.Context,
    out: Out,
    inputs: Annotated[
        list[Path] | None, typer.Argument(metavar="INPUT...", help="Videos, folders or tables.")
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A study's sessions, in place of INPUT. Gives measures.csv."
        ),
    ] = None,
    rested: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The sheet's baseline session.  [default: 1 or rested]"),
    ] = None,
    report: Report = True,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    overlay: Overlay = False,
    start_s: options.Start = None,
    end_s: options.End = None,
    region: options.Region = None,
    stream: options.StreamNumber = None,
    rotate_deg: options.Rotate = None,
    join: Join = False,
    markers: Markers = None,
    sync: Sync = None,
    start_time: StartTime = None,
    profile: options.ProfileFile = None,
    tracker: options.TrackerName = None,
    model: options.Model = None,
    mask: options.MaskFile = None,
    seat: options.SeatName = None,
    fps: options.Fps = None,
    time_column: options.TimeColumn = None,
    time_unit: options.TimeUnit = None,
    eye_column: options.EyeColumn = None,
    left_column: options.EyeColumn = None,
    right_column: options.EyeColumn = None,
    config: options.Config = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Find blinks, closures, yawns, PERCLOS, AECS and the alarms that would have sounded."""
    import lidwatch

    if bool(inputs) == bool(sheet):
        raise typer.BadParameter("give INPUT or --sheet, and not both.")
    if (join or profile) if sheet else rested:
        raise typer.BadParameter("--rested is for a sheet, and --join and --profile are for INPUT.")
    run = (
        partial(lidwatch.analyze_study, sheet, rested=rested)
        if sheet
        else partial(lidwatch.analyze_many, inputs or [], profile=profile, join=join)
    )
    run = partial(
        run,
        out,
        settings=options.settings_from(context),
        report=report,
        overlay=overlay,
        jobs=jobs,
        scheduler=scheduler,
        markers=markers,
        sync=sync,
        start_time=start_time,
    )
    show_batch(run, [sheet] if sheet else inputs or [])


@app.command()
def rescore(
    context: typer.Context,
    results: Annotated[
        list[Path], typer.Argument(metavar="RESULT...", help="Results, or folders of them.")
    ],
    out: Out,
    report: Report = True,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    labels: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Correct the results by these labels, or by a folder of them; may be repeated.",
        ),
    ] = None,
    markers: Markers = None,
    sync: Sync = None,
    start_time: StartTime = None,
    profile: options.ProfileFile = None,
    config: options.Config = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Score results again with labels, other settings or another profile, without the video."""
    from lidwatch.batch import rescore_many

    run = partial(
        rescore_many,
        results,
        out,
        settings=partial(options.settings_from, context),
        profile=profile,
        report=report,
        jobs=jobs,
        scheduler=scheduler,
        labels=labels,
        markers=markers,
        sync=sync,
        start_time=start_time,
    )
    show_batch(run, results)


@app.command()
def calibrate(
    context: typer.Context,
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="The person, rested and looking ahead.")
    ],
    out: Annotated[Path, typer.Option(metavar="PROFILE.json", help="The file to write.")],
    start_s: options.Start = None,
    end_s: options.End = None,
    region: options.Region = None,
    stream: options.StreamNumber = None,
    rotate_deg: options.Rotate = None,
    join: Join = False,
    tracker: options.TrackerName = None,
    model: options.Model = None,
    mask: options.MaskFile = None,
    seat: options.SeatName = None,
    fps: options.Fps = None,
    time_column: options.TimeColumn = None,
    time_unit: options.TimeUnit = None,
    eye_column: options.EyeColumn = None,
    left_column: options.EyeColumn = None,
    right_column: options.EyeColumn = None,
    config: options.Config = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Save a person's open and closed levels and their pose when looking ahead."""
    from lidwatch.analysis.signals import load_profile, save_profile
    from lidwatch.pipeline import analysis

    check_same_kind(out, load_profile, "a profile")  # before the work, too
    if inputs[1:] and not join:
        raise typer.BadParameter("give one recording, or add --join if these are its chunks.")
    with progress_bar(inputs[0].name) as progress:
        profile = analysis.calibrate(inputs, options.settings_from(context), progress, join=join)
    save_profile(profile, out)
    typer.echo(f"Learnt from {profile.learnt_from_s:.0f} s: {printable(out)}")
