"""`lidwatch monitor` and `check`."""

from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from lidwatch.cli import options
from lidwatch.cli.console import show_result

app = typer.Typer()
_COLOURS = {"good": "green", "poor": "yellow", "bad": "red"}


def _option(metavar: str, text: str, envvar: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=text, envvar=envvar)


def _shared(alias: Any) -> Any:
    """A shared option without its type."""
    return get_args(alias)[1]


Source = Annotated[
    str | None,
    typer.Argument(
        metavar="SOURCE",
        envvar="LIDWATCH_SOURCE",
        help="A camera's number or name, an rtsp:// or http:// address, or a video to replay."
        "  [default: monitor.source in --config]",
    ),
]


# Its values are text here and are checked as settings, where --unattended can outlast a wrong one.
# Typer would end the run over a misspelt number, or a file that cannot be read.
@app.command()
def monitor(
    context: typer.Context,
    source: Source = None,
    out: Annotated[str | None, _option("DIR", "Record result folders in this one.")] = None,
    quota_mb: Annotated[
        str | None, _option("MB", "Past this, old results go, quiet ones first.  [default: none]")
    ] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Print one JSON object a line.")] = False,
    mute: Annotated[bool, typer.Option("--mute", help="Make no sound.")] = False,
    hook: Annotated[
        str | None, _option("COMMAND", "Run this, with the kind added, for each alert.")
    ] = None,
    vehicle: Annotated[
        str | None, _option("FILE", "A JSON file that is kept fresh with speed and ignition.")
    ] = None,
    dashboard: Annotated[bool, typer.Option(help="Serve the dashboard.")] = True,
    host: Annotated[str | None, _option("ADDRESS", "Its address.  [default: 127.0.0.1]")] = None,
    port: Annotated[
        str | None, _option("N", "Its port; 0 is any.  [default: the first free from 8642]")
    ] = None,
    mqtt: Annotated[
        str | None, _option("URL", "Deliver to mqtt[s]://host:port/prefix.", "LIDWATCH_MQTT")
    ] = None,
    webhook: Annotated[
        str | None, _option("URL", "Post each alert here.", "LIDWATCH_WEBHOOK")
    ] = None,
    webhook_episodes: Annotated[
        bool, typer.Option("--webhook-episodes", help="Post each episode's end there too.")
    ] = False,
    ca_file: Annotated[str | None, _shared(options.CaFile)] = None,
    allow_plaintext: Annotated[
        list[str] | None,
        _option(
            "camera|mqtt|webhook", _shared(options.AllowPlaintext).help, "LIDWATCH_ALLOW_PLAINTEXT"
        ),
    ] = None,
    outbox: Annotated[str | None, _option("FILE", "Where undelivered messages wait.")] = None,
    device: Annotated[
        str | None, _option("NAME", "This box's name in messages.  [default: the host's]")
    ] = None,
    lsl: Annotated[bool, typer.Option("--lsl", help="Offer Lab Streaming Layer outlets.")] = False,
    clips: Annotated[
        bool, typer.Option("--clips", help="Keep a short video of each episode in DIR/clips.")
    ] = False,
    clip_quota_mb: Annotated[
        str | None, _option("MB", "Past this, the oldest clips go.  [default: none]")
    ] = None,
    rollover_min: Annotated[
        str | None, _option("MINUTES", "Start a new result folder this often.  [default: 60]")
    ] = None,
    unattended: Annotated[
        bool,
        typer.Option("--unattended", help="Keep the alarm going whatever else is wrong."),
    ] = False,
    pace: Annotated[
        float | None, _option("TIMES", "A replay's speed; 0 is as fast as it goes.  [default: 1]")
    ] = None,
    camera_options: options.CameraOptions = None,
    profile: Annotated[str | None, _shared(options.ProfileFile)] = None,
    tracker: options.TrackerName = None,
    model: Annotated[str | None, _shared(options.Model)] = None,
    mask: Annotated[str | None, _shared(options.MaskFile)] = None,
    seat: options.SeatName = None,
    region: options.Region = None,
    rotate_deg: options.Rotate = None,
    stream: options.StreamNumber = None,
    fps: options.Fps = None,
    config: Annotated[str | None, _shared(options.Config)] = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
) -> None:
    """Watch a driver and sound the alarm. Ctrl-C stops it."""
    from lidwatch.live.running import run_monitor
    from lidwatch.output.result import Result
    from lidwatch.settings import SettingsError

    try:
        settings, faults = options.settings_from(context, is_live=True), list[tuple[str, str]]()
    except SettingsError as error:
        if not error.usable.monitor.unattended:
            raise
        settings, faults = error.usable, error.faults
    folder = run_monitor(settings.monitor.source, settings, faults=faults)
    if folder and not settings.monitor.jsonl:
        show_result(Result(folder))


@app.command()
def check(
    context: typer.Context,
    source: Source = None,
    seconds: Annotated[float, typer.Option(min=1, max=120, help="How long to watch.")] = 6,
    picture: Annotated[Path | None, _option("FILE.jpg", "Save the view, with the mask.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    camera_options: options.CameraOptions = None,
    ca_file: options.CaFile = None,
    allow_plaintext: options.AllowPlaintext = None,
    tracker: options.TrackerName = None,
    model: options.Model = None,
    mask: options.MaskFile = None,
    seat: options.SeatName = None,
    region: options.Region = None,
    rotate_deg: options.Rotate = None,
    stream: options.StreamNumber = None,
    start_s: options.Start = None,
    fps: options.Fps = None,
    config: options.Config = None,
) -> None:
    """Say whether a camera is mounted well, and what to change. Exits with 1 if it will not do."""
    import json

    from lidwatch.live.check import check_source
    from lidwatch.live.messages import plain
    from lidwatch.live.sources import check_applies, open_source

    settings = options.settings_from(context, is_live=True)
    opened = open_source(settings.monitor.source, settings, pace=0)
    check_applies(settings.input, opened)
    for remark in opened.facts.remarks:
        typer.echo(f"lidwatch: {remark}", err=True)
    findings = check_source(opened, settings.tracking, seconds, picture)
    if as_json:
        rows = [each._asdict() | {"value": plain(each.value)} for each in findings]
        typer.echo(json.dumps(rows, indent=2))
    else:
        for topic, verdict, _, found, advice in findings:
            mark = typer.style(f"{verdict:5}", _COLOURS[verdict], bold=True)
            typer.echo(f"{mark} {topic:11} {found}" + (f"\n{'':18}{advice}" if advice else ""))
    raise typer.Exit(int(any(finding.verdict == "bad" for finding in findings)))
