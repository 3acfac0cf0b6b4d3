"""Times and counts as people say and type them."""

import re

_TYPED_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):(?=[0-5]\d(?!\d)))?(\d+(?:\.\d*)?|\.\d+) ?s?")


def parse_time_s(text: str) -> float:
    """Seconds, from `90.5`, `1:30.5` or `0:01:30.5`. Anything else is a `ValueError`."""
    # A comma before just three digits may group thousands.
    found = _TYPED_TIME.fullmatch(re.sub(r",(?!\d{3}$)", ".", text.strip()))
    if not found or (found[1] and int(found[2]) > 59):
        raise ValueError("give seconds or [h:]m:ss, such as 90.5 or 1:30")
    return 3600 * int(found[1] or 0) + 60 * int(found[2] or 0) + float(found[3])


def clock(time_s: float) -> str:
    """A duration as people say it: `4.2 s`, `3 min 05 s`, `2 h 10 min`."""
    if time_s < 59.95:
        return f"{time_s:.1f} s"
    minutes, seconds = divmod(round(time_s), 60)
    return (
        f"{minutes} min {seconds:02} s"
        if minutes < 60
        else f"{minutes // 60} h {minutes % 60:02} min"
    )


def timestamp(time_s: float) -> str:
    """A moment as a video player shows it: `0:04.2`, `12:05.0`, `1:02:03.4`."""
    minutes, tenths = divmod(round(10 * time_s), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def counted(count: int, thing: str) -> str:
    """`1 blink`, `2 blinks`."""
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def natural_key(name: str) -> str:
    """Sorts names as people do: 2 comes before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
