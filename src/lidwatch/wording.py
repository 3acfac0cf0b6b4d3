"""Times and counts as people say them."""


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


def counted(count: int, thing: str) -> str:
    """`1 blink`, `2 blinks`."""
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
