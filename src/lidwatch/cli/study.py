"""`lidwatch study`."""

from __future__ import annotations

import json
from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lidwatch.cli import options
from lidwatch.cli.console import complain, progress_bar
from lidwatch.errors import LidwatchError, printable

if TYPE_CHECKING:
    from lidwatch.settings import Settings
    from lidwatch.study.logs import DriveOptions, TaskLog
    from lidwatch.study.validation.measuring import Measurements

_TRY_OUT_TRIALS = 3
_REJOIN_S = 3.0

app, study = typer.Typer(), typer.Typer(no_args_is_help=True)
app.add_typer(study, name="study", help="Run, score and analyse a validation study.")

Study = Annotated[
    Path, typer.Argument(metavar="STUDY", help="A sheet of sessions, or a folder of them.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="For the results; they are used again.")]
Rested = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The rested session or condition.  [default: 1 or rested]"),
]
Epoch = Annotated[int, typer.Option(min=5, max=1200, metavar="SECONDS", help="An epoch's length.")]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Recordings analysed at once.")]
Column = Annotated[str, typer.Option(metavar="NAME", help="A simulator log's column.")]
TimeUnit = Annotated[str, typer.Option(metavar="s|ms|us", help="Of a simulator log.")]
LaneUnit = Annotated[str, typer.Option(metavar="m|cm|ft", help="Of a simulator log.")]
SteeringUnit = Annotated[str, typer.Option(metavar="deg|rad", help="Of a simulator log.")]


@study.command()
def run(
    context: typer.Context,
    person: Annotated[str, typer.Option(metavar="NAME", help="The participant's code.")],
    session: Annotated[str, typer.Option(metavar="NAME", help="Such as 1, or rested.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The study's folder.")],
    tasks: Annotated[
        str,
        typer.Option(
            metavar="LIST",
            help="In order, from kss, pvt, pvt-b, srt, stroop and gonogo. pvt:5 sets the minutes, "
            "stroop:96 the trials.",
        ),
    ] = "kss,pvt,kss",
    camera: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Record this camera: a number or address.")
    ] = None,
    camera_options: options.CameraOptions = None,
    ca_file: options.CaFile = None,
    allow_plaintext: options.AllowPlaintext = None,
    seed: Annotated[int | None, typer.Option(help="[default: from person and session]")] = None,
    port: Annotated[int, typer.Option(help="0 takes any that is free, or the session's own.")] = 0,
    open_browser: Annotated[bool, typer.Option("--open/--no-open", help="Open the page.")] = True,
) -> None:
    """Give a person the tasks in a browser, or go on with a session that was stopped."""
    from lidwatch.sources.camera import Camera
    from lidwatch.study.session.plan import make_plan, seed_for
    from lidwatch.study.session.running import Participant, running_session

    seed = seed_for(person, session) if seed is None else seed
    plan, participant = make_plan(tasks, seed), Participant(person, session)
    source = None if camera is None else Camera(camera, options.camera_settings_from(context))
    running = running_session(out, participant, plan, seed, camera=source, port=port, warn=complain)
    with running as (site, state, news):
        typer.echo(f"The tasks are at {site.address}")
        typer.echo(printable(news) or "Ctrl-C stops the session, and the same command goes on.")
        # A second tab would take the session from one that is in the middle of a task.
        if news and state.has_page.wait(_REJOIN_S):
            typer.echo("Its page is still open, and has joined again.")
        elif open_browser:
            site.open_in_browser()
        while not state.is_finished.wait(0.5):  # Windows cannot interrupt an endless wait
            pass
    typer.echo(printable(state.logs.folder.absolute()))


@study.command()
def score(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A task's or a simulator's log, or a session's folder."
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="The task, such as pvt-b, if it is not told.")
    ] = None,
    run: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Which run, if the file has several.")
    ] = None,
    time_column: Column = "time_s",
    lane_column: Column = "lane_position",
    steering_column: Column = "steering_angle",
    lane_id_column: Column = "lane_id",
    time_unit: TimeUnit = "s",
    lane_unit: LaneUnit = "m",
    steering_unit: SteeringUnit = "deg",
) -> None:
    """Give the standard outcomes of a lidwatch, PEBL, BIDS, Liège or simulator log."""
    from lidwatch.study.logs import read_log, task_named
    from lidwatch.study.session.scoring import read_session

    if not file.is_dir():
        log = read_log(file, task_named(task) if task else None, run, _drive_options(context))
        typer.echo(json.dumps(_scores(log)) if as_json else _scores_text(file.name, log))
        return
    if task or run:
        raise LidwatchError(
            f"{file}: --task and --run are for one log. Name it, or leave them out."
        )
    found = read_session(file)
    if as_json:
        tasks = [{"file": name} | _scores(log) for name, log in found.logs.items()]
        names = {"person": found.person, "session": found.session}
        typer.echo(json.dumps(names | {"tasks": tasks, "notes": found.notes}))
    else:
        texts = [_scores_text(name, log) for name, log in found.logs.items()]
        typer.echo("\n".join([*texts, *found.notes]))


@study.command()
def validate(
    context: typer.Context,
    path: Study,
    out: Out = Path("lidwatch-study"),
    rested: Rested = None,
    epoch: Epoch = 60,
    open_road: Annotated[
        bool, typer.Option("--open-road", help="Use DDAW's limits for tests on the road.")
    ] = False,
    jobs: Jobs = None,
    time_column: Column = "time_s",
    lane_column: Column = "lane_position",
    steering_column: Column = "steering_angle",
    lane_id_column: Column = "lane_id",
    time_unit: TimeUnit = "s",
    lane_unit: LaneUnit = "m",
    steering_unit: SteeringUnit = "deg",
    config: options.Config = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Set the camera's measures against the tasks and ratings, in tables and a report."""
    from lidwatch.pipeline.recordings import display_name
    from lidwatch.study.validation.report import REPORT, check_folder, write_report

    check_folder(out)
    found = _measure(context)
    for sentence in write_report(out, display_name(path), found, epoch, open_road).sentences:
        typer.echo(sentence)
    typer.echo(printable((out / REPORT).absolute()))


@study.command()
def fit(
    context: typer.Context,
    path: Study,
    out: Out = Path("lidwatch-study"),
    target: Annotated[
        str | None,
        typer.Option(
            metavar="pvt|kss|deprived", help="What is drowsy.  [default: the first found]"
        ),
    ] = None,
    rested: Rested = None,
    epoch: Epoch = 60,
    jobs: Jobs = None,
    time_column: Column = "time_s",
    lane_column: Column = "lane_position",
    steering_column: Column = "steering_angle",
    lane_id_column: Column = "lane_id",
    time_unit: TimeUnit = "s",
    lane_unit: LaneUnit = "m",
    steering_unit: SteeringUnit = "deg",
    config: options.Config = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Fit drowsiness weights to a study, and score them leaving one person out."""
    from lidwatch.analysis.measures.drowsiness import load_model
    from lidwatch.storage import check_same_kind, write_atomically
    from lidwatch.study.fitting import MODEL, fit_model
    from lidwatch.study.validation.measuring import as_table

    check_same_kind(out / MODEL, load_model, "a drowsiness model")
    level = _settings(context).alerts.drowsy_level
    fitted = fit_model(as_table(_measure(context).epochs), target, level)
    write_atomically(out / MODEL, fitted.model.model_dump_json(indent=2) + "\n")
    typer.echo(f"Fitted to {fitted.model.trained_on}.\n{'':19}{'fitted, left out':24}present")
    for name, *estimates in zip(fitted.left_out._fields, *fitted[1:], strict=True):
        typer.echo(f"{name:19}" + "".join(f"{_with_interval(*own):24}" for own in estimates))
    typer.echo(f"Use it with: --set windows.drowsiness_model={printable((out / MODEL).absolute())}")


def _outcomes(log: TaskLog) -> dict[str, float | None]:
    from lidwatch.study.outcomes import outcomes_of

    # A short log that is not known to be cut may be a try-out. It gets its figures and the note.
    if log.done_share is None and len(log.rows) >= _TRY_OUT_TRIALS:
        log = replace(log, is_too_short=False)
    outcomes = outcomes_of(log) | ({"out_of_focus": log.left_out} if log.left_out else {})
    if log.task not in ("kss", "drive"):
        outcomes["time_on_task_s"] = log.time_on_task_s
    return {name: round(value, 6) if isfinite(value) else None for name, value in outcomes.items()}


def _scores(log: TaskLog) -> dict[str, object]:
    return {"task": log.task, "layout": log.layout, **_outcomes(log), "notes": log.notes}


def _scores_text(name: str, log: TaskLog) -> str:
    outcomes = _outcomes(log)
    width = max(map(len, outcomes))
    lines = [
        f"{outcome:<{width}}  {'unknown' if value is None else f'{value:g}'}"
        for outcome, value in outcomes.items()
    ]
    return "\n  ".join([f"{printable(name)}: {log.task} ({log.layout})", *log.notes, *lines])


def _drive_options(context: typer.Context) -> DriveOptions:
    from lidwatch.study.logs import DriveOptions

    return DriveOptions(*(context.params[name] for name in DriveOptions._fields))


def _settings(context: typer.Context) -> Settings:
    """Not `options.settings_from`: here the column options are a simulator's, not the eyes'."""
    from lidwatch.settings import load_settings, parse_overrides

    given = context.params
    return load_settings(
        given["config"], given["preset"], parse_overrides(given["assignments"] or ())
    )


def _measure(context: typer.Context) -> Measurements:
    from lidwatch.study.sessions import read_study
    from lidwatch.study.validation.measuring import measure_study

    given, settings = context.params, _settings(context)
    sessions = read_study(Path(given["path"]), given["rested"], _drive_options(context), settings)
    with progress_bar("Recordings") as progress:
        found = measure_study(
            sessions, Path(given["out"]), settings, given["epoch"], given["jobs"], progress
        )
    for note in found.notes:
        typer.echo(printable(note), err=True)
    return found


def _with_interval(value: float, low: float | None, high: float | None) -> str:
    return f"{value:.3f}" + (
        f" ({low:.3f} to {high:.3f})" if low is not None and isfinite(low) else ""
    )
