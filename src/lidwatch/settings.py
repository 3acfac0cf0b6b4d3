"""Every setting with its default, and reading them from a TOML file and from flags."""

import hashlib
import json
import os
import re
import socket
import tomllib
from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from lidwatch.errors import LidwatchError
from lidwatch.storage import read_text
from lidwatch.wording import parse_time_s

Seconds = Annotated[float, Field(gt=0, le=3600)]
Share = Annotated[float, Field(gt=0, lt=1)]
Degrees = Annotated[float, Field(gt=0, le=90)]
MIN_REGION_PX = 32
_MAX_DEPTH, _MAX_BAD_LINES = 100, 20
_DEVICE_NAME = r"^[A-Za-z0-9_.-]{1,64}$"  # it is a level of an MQTT topic
_ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
_ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)


def _typed_region(given: Any) -> tuple[int, int, int, int]:
    numbers = re.split(r"[,;\s]+", given.strip("()[] ")) if isinstance(given, str) else given
    try:
        x_px, y_px, width_px, height_px = (round(float(own)) for own in numbers)
    except (ValueError, TypeError, OverflowError):
        raise ValueError("give four numbers of pixels, as X,Y,W,H") from None
    if min(x_px, y_px) < 0 or min(width_px, height_px) < MIN_REGION_PX:
        raise ValueError(f"X and Y must be 0 or more, and W and H {MIN_REGION_PX} or more")
    return x_px, y_px, width_px, height_px


def _quarter_turns(degrees: int) -> int:
    if degrees % 90:
        raise ValueError("give 90, 180 or 270 degrees, clockwise")
    return degrees % 360


Time = Annotated[
    float,
    Field(ge=0),
    BeforeValidator(lambda time: parse_time_s(time) if isinstance(time, str) else time),
]
Rectangle = Annotated[tuple[int, int, int, int], BeforeValidator(_typed_region)]


class Section(BaseModel):
    """A group of settings. A misspelt name is an error, not a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class InputSettings(Section):
    """Which part of an input to take, and how to read one that does not describe itself."""

    fps: Annotated[float, Field(ge=5, le=10_000)] | None = None
    time_column: str = "time_s"
    time_unit: Annotated[Literal["s", "ms", "us", "ns"], _ANY_CASE] = "s"
    eye_column: str = "eye"
    left_column: str = "eye_left"
    right_column: str = "eye_right"
    mouth_column: str = "mouth_openness"
    start_s: Time = 0.0
    end_s: Time | None = None
    region: Rectangle | None = None
    """X, Y, width and height, in pixels of the upright picture."""
    stream: Annotated[int, Field(ge=0)] | None = None
    """Among a file's video streams, counting from 0. Unless set, the one that shows a face."""
    rotate_deg: Annotated[int, AfterValidator(_quarter_turns)] = 0
    """Clockwise, after any turn that the file itself asks for."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError(f"the end at {self.end_s:g} s is not after the start")
        return self


class TrackingSettings(Section):
    """What follows the face."""

    tracker: Annotated[Literal["neural", "aam"], _ANY_CASE] = "neural"
    model: Path | None = None
    mask: Path | None = None
    seat: Annotated[Literal["auto", "left", "centre", "right"], _ANY_CASE] = "auto"


class EventSettings(Section):
    """What counts as an event. Eye levels are shares of the person's open eye."""

    open_level: Annotated[Literal["usual", "maximum"], _ANY_CASE] = "usual"
    shut_level: Annotated[float, Field(gt=0, lt=0.5)] = 0.2  # P80, as in the paper
    blink_depth: Share = 0.3
    long_closure_s: Seconds = 0.5
    yawn_s: Seconds = 2.0
    yawn_gap: Annotated[float, Field(gt=0, le=2)] = 0.3
    away_yaw_deg: Degrees = 30.0
    away_down_deg: Degrees = 18.0
    nod_deg: Degrees = 10.0


class WindowSettings(Section):
    """The stretches of time that measures are taken over."""

    length_s: Annotated[int, Field(ge=1, le=3600)] = 60
    step_s: Annotated[int, Field(ge=1, le=3600)] | None = None
    """From one window's end to the next; the length, unless set."""
    drowsiness_model: Path | None = None
    """A file from `lidwatch study fit`, in place of the shipped weights."""


class AlertSettings(Section):
    """When to warn. The closure and distraction times follow Euro NCAP's."""

    microsleep_s: Seconds = 1.0
    sleep_s: Seconds = 3.0
    unresponsive_s: Seconds = 6.0
    sleep_frames: Annotated[int, Field(ge=1)] | None = None
    """The paper's rule: this many shut frames in a row are sleep."""
    recovered_level: Share = 0.5
    fault_s: Seconds = 5.0
    long_glance_s: Seconds = 3.5
    short_glances_s: Annotated[float, Field(gt=0, le=30)] = 10.0
    closure_min_kmh: Annotated[float, Field(ge=0)] = 0.0
    """Under this speed the vehicle counts as parked. An unknown speed counts as driving."""
    distraction_min_kmh: Annotated[float, Field(ge=0)] = 20.0
    drowsy_level: Share = 0.5
    awake_level: Share = 0.25

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if not self.microsleep_s < self.sleep_s < self.unresponsive_s:
            raise ValueError("microsleep_s, sleep_s and unresponsive_s must rise in that order")
        if self.awake_level >= self.drowsy_level:
            raise ValueError("awake_level must be under drowsy_level")
        return self


_Link = Annotated[Literal["camera", "mqtt", "webhook"], _ANY_CASE]


def _host_name() -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "_", socket.gethostname())[:64] or "lidwatch"


class MonitorSettings(Section):
    """Each field is the `lidwatch monitor` option of the same name."""

    source: str | None = Field(default=None, repr=False, coerce_numbers_to_str=True)
    profile: Path | None = None
    out: Path | None = None
    quota_mb: Annotated[float, Field(gt=0)] | None = None
    rollover_min: Annotated[int, Field(ge=1, le=1440)] = 60
    jsonl: bool = False
    mute: bool = False
    hook: str | None = None
    vehicle: Path | None = None
    pace: Annotated[float, Field(ge=0)] = 1.0
    camera_options: Annotated[tuple[str, ...], _ONE_OR_MORE] = ()
    unattended: bool = False
    dashboard: bool = True
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] | None = None
    device: str = Field(
        default_factory=_host_name, pattern=_DEVICE_NAME, coerce_numbers_to_str=True
    )
    mqtt: str | None = Field(default=None, repr=False)
    webhook: str | None = Field(default=None, repr=False)
    webhook_episodes: bool = False
    ca_file: Path | None = None
    allow_plaintext: Annotated[tuple[_Link, ...], _ONE_OR_MORE] = ()
    outbox: Path | None = None
    lsl: bool = False
    clips: bool = False
    clip_quota_mb: Annotated[float, Field(gt=0)] | None = None


class Settings(Section):
    """All settings, by section. Make them with `load_settings`; docs/settings.md lists each one.

    Attributes:
        input: Which part of a recording to take, and how to read a table.
        tracking: Which tracker follows the face, and where the driver sits.
        events: What counts as a blink, a closure, a yawn, a nod or a look away.
        windows: The stretches of time that measures are taken over.
        alerts: When to warn.
    """

    input: InputSettings = Field(default_factory=InputSettings)
    tracking: TrackingSettings = Field(default_factory=TrackingSettings)
    events: EventSettings = Field(default_factory=EventSettings)
    windows: WindowSettings = Field(default_factory=WindowSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    monitor: MonitorSettings = Field(default_factory=MonitorSettings, exclude=True)
    """Never stored: it changes no result, and its addresses may hold passwords."""

    def digest(self) -> str:
        """The same wherever the alerts are decided alike. It leaves out `monitor`."""
        text = json.dumps(self.model_dump(mode="json"), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:12]


class SettingsError(LidwatchError):
    """Its message is the first fault. A monitor that nobody attends goes on with the rest."""

    usable: Settings
    """With the default in place of whatever is wrong."""
    faults: list[tuple[str, str]]
    """Each one's setting, as far as that is known, and its message."""


PRESETS: dict[str, dict[str, object]] = {
    "default": {},
    "paper": {"events.open_level": "maximum", "alerts.sleep_frames": 5},
}


def load_settings(
    path: Path | str | None = None,
    preset: str | None = None,
    overrides: Mapping[str, object] | None = None,
    base: Settings | None = None,
) -> Settings:
    """Settings for `analyze`, `Stream` and the rest. Each argument overrules those listed after it.

    Args:
        overrides: Values by their dotted names, such as `{"alerts.sleep_s": 2.5}`.
        path: A TOML file. Paths in it are taken from its own folder.
        preset: `paper` applies the 2010 paper's exact rules.
        base: Settings to start from, in place of the defaults.

    Example:
        ```python
        settings = lidwatch.load_settings("lab.toml", overrides={"windows.length_s": 30})
        ```
    """
    faults: list[tuple[str, str]] = []
    where, from_file = path or "Settings", _read_file(Path(path), faults) if path else {}
    name = str(preset or from_file.get("preset", "default")).strip().lower()
    from_file.pop("preset", None)
    if name not in PRESETS:
        faults.append(("", f"There is no preset {name!r}. Choose from: {', '.join(PRESETS)}."))
    tree: dict[str, Any] = base.model_dump() if base else {}
    for dotted, value in {**PRESETS.get(name, {}), **from_file, **(overrides or {})}.items():
        section, _, key = _plain(dotted).partition(".")
        if not key:
            sections = ", ".join(Settings.model_fields)
            faults.append(("", f"{where}: {dotted} is in no section. Use one of: {sections}."))
        # Pydantic would take it as 1 or 0.
        elif isinstance(value, bool) and not _takes(f"{section}.{key}", bool):
            faults.append((dotted, f"{where}: {dotted} cannot be true or false. Give a value."))
        else:
            tree.setdefault(section, {})[key] = value
    settings, refused = _without_refused(tree)
    faults += [(name, f"{where}: {why}. See docs/settings.md.") for name, why in refused.items()]
    if faults:
        error = SettingsError(faults[0][1])
        error.usable, error.faults = settings, faults
        raise error
    return settings


def settings_from_stored(stored: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """What this version takes of a result's settings, and the names of those that it does not."""
    settings, refused = _without_refused(deepcopy(dict(stored)))
    return settings, list(refused)


def _without_refused(tree: dict[str, Any]) -> tuple[Settings, dict[str, str]]:
    """Takes from `tree` whatever is not valid, and gives the reasons by name."""
    refused: dict[str, str] = {}
    while True:
        try:
            return Settings.model_validate(tree), refused
        except ValidationError as error:
            for fault in error.errors():
                *section, name = map(str, fault["loc"][:2])
                refused.setdefault(".".join([*section, name]), _explain(fault))
                (tree[section[0]] if section else tree).pop(name, None)


def parse_overrides(assignments: Iterable[str]) -> dict[str, object]:
    """`section.name=value` flags as overrides."""
    overrides: dict[str, object] = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise LidwatchError(f"--set {assignment}: write it as section.name=value.")
        overrides[name] = value.strip()
    return overrides


def explain(error: ValidationError) -> str:
    """The first fault that pydantic found, in a few words."""
    return _explain(error.errors()[0])


def _explain(fault: Mapping[str, Any]) -> str:
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"there is no setting {name}"
    given = (
        f" = {fault['input']!r}" if isinstance(fault["input"], str | float | int) and name else ""
    )
    return f"{name}{given}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")


def _takes(dotted: str, kind: type) -> bool:
    """Whether there is such a setting, and it is of this type."""
    annotation: Any = Settings
    for name in dotted.split(".", 1):
        field = getattr(annotation, "model_fields", {}).get(name)
        annotation = field and field.annotation
    return kind in (annotation, *get_args(annotation))


def _plain(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def _read_file(path: Path, faults: list[tuple[str, str]]) -> dict[str, object]:
    try:
        tree = _parse(path, faults)
    except LidwatchError as error:
        faults.append(("", str(error)))
        return {}
    flat: dict[str, object] = {}
    for section, content in tree.items():
        if isinstance(content, dict):
            flat |= {_plain(f"{section}.{key}"): value for key, value in content.items()}
        else:
            flat[_plain(section)] = content
    # A file's paths are its own, wherever the command is run from.
    for name, value in flat.items():
        if isinstance(value, str):
            own = path.parent / os.path.expanduser(value)  # noqa: PTH111 (which never raises)
            if _takes(name, Path):
                flat[name] = own
            elif name == "monitor.source" and value.strip() and not value.isdecimal():
                flat[name] = str(own) if os.path.exists(own) else value  # noqa: PTH110
    return flat


def _parse(path: Path, faults: list[tuple[str, str]]) -> dict[str, Any]:
    """A line that is not TOML is a fault, and is passed over: one typo must not lose the camera."""
    lines = read_text(path, max_bytes=1_000_000).split("\n")
    for _ in range(_MAX_BAD_LINES):
        try:
            # The parser's time and memory grow with the square of a dotted name's depth.
            if any(line.count(".") > _MAX_DEPTH for line in lines if line[:1] != "#"):
                raise RecursionError
            return tomllib.loads("\n".join(lines))
        except RecursionError:
            raise LidwatchError(f"{path}: it is nested too deeply. See docs/settings.md.") from None
        except ValueError as error:
            found = re.search(r"\(at line (\d+), column \d+\)$", str(error))
            written = [at for at, line in enumerate(lines) if line.strip()]
            at = int(found[1]) - 1 if found else written[-1]
            name, lines[at] = _plain(lines[at].partition("=")[0]), ""
            faults.append((name, f"{path}: {error}. Settings are TOML; see docs/settings.md."))
    return {}
