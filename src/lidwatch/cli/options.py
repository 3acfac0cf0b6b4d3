"""Options that several commands share, and turning them into settings."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lidwatch.settings import Settings
    from lidwatch.sources.camera import CameraSettings


class _Link(StrEnum):
    CAMERA = "camera"
    MQTT = "mqtt"
    WEBHOOK = "webhook"


Config = Annotated[
    Path | None,
    typer.Option("--config", "--settings", metavar="FILE", help="A TOML file of settings."),
]
Preset = Annotated[
    str | None, typer.Option(metavar="NAME", help="'paper' applies the 2010 paper's exact rules.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="SECTION.NAME=VALUE", help="Change any setting; may be repeated."
    ),
]
ProfileFile = Annotated[
    Path | None,
    typer.Option("--profile", metavar="FILE", help="A profile from 'lidwatch calibrate'."),
]
TrackerName = Annotated[
    str | None, typer.Option(metavar="neural|aam", help="What follows the face.  [default: neural]")
]
Model = Annotated[Path | None, typer.Option(metavar="FILE", help="The tracker's trained model.")]
MaskFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A Candide-3 .wfm file, in place of the bundled mask."),
]
SeatName = Annotated[
    str | None,
    typer.Option(
        metavar="left|centre|right",
        help="Where the driver is in the picture.  [default: the largest face]",
    ),
]
Fps = Annotated[float | None, typer.Option(help="The frame rate of image folders and raw streams.")]
Start = Annotated[
    str | None,
    typer.Option("--start", metavar="T", help="Begin here, in seconds or [h:]m:ss."),
]
End = Annotated[str | None, typer.Option("--end", metavar="T", help="Stop here.")]
Region = Annotated[
    str | None,
    typer.Option(metavar="X,Y,W,H", help="Look only here, in pixels of the upright picture."),
]
StreamNumber = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="Which video stream, counting from 0.  [default: the one with a face]"
    ),
]
Rotate = Annotated[
    int | None,
    typer.Option("--rotate", metavar="DEG", help="Turn the picture 90, 180 or 270° clockwise."),
]
TimeColumn = Annotated[str | None, typer.Option(metavar="NAME", help="A table's time column.")]
TimeUnit = Annotated[str | None, typer.Option(metavar="s|ms|us|ns", help="That column's unit.")]
EyeColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="A table's column of eye openings.")
]
CameraOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--camera-option",
        metavar="NAME=VALUE",
        help="Such as video_size=1280x720; may be repeated. See docs/cameras.md.",
    ),
]
CaFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The authority that signed the servers' certificates."),
]
AllowPlaintext = Annotated[
    list[_Link] | None,
    typer.Option(
        envvar="LIDWATCH_ALLOW_PLAINTEXT",
        help="Send this one's password or token to another host without TLS; may be repeated.",
    ),
]


def camera_settings_from(context: typer.Context) -> CameraSettings:
    """What a command's options say of its camera."""
    from lidwatch.sources.camera import CameraSettings

    given = context.params
    ca_file = Path(given["ca_file"]) if given["ca_file"] else None
    return CameraSettings(given["camera_options"] or (), ca_file, given["allow_plaintext"] or ())


def settings_from(
    context: typer.Context, base: Settings | None = None, is_live: bool = False
) -> Settings:
    """The settings that a command's options ask for. An option named as a setting sets it."""
    from lidwatch import settings

    sections: dict[str, type[settings.Section]] = {
        "input": settings.InputSettings,
        "tracking": settings.TrackingSettings,
    }
    if is_live:
        sections["monitor"] = settings.MonitorSettings
    given = context.params
    flags = {
        f"{section}.{name}": given[name]
        for section, model in sections.items()
        for name in model.model_fields
        if (source := context.get_parameter_source(name)) and source.name != "DEFAULT"
    }
    overrides = settings.parse_overrides(given.get("assignments") or ()) | flags
    try:
        return settings.load_settings(given.get("config"), given.get("preset"), overrides, base)
    except settings.SettingsError as error:
        name, message = error.faults[0]
        options = {param.name: param.opts[0] for param in context.command.params}
        if name in flags and (option := options[name.partition(".")[2]]).startswith("--"):
            error.args = (option + message.partition(name)[2].replace(" = ", " ", 1),)
        raise
