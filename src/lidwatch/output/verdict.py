"""A result in plain words, for the terminal and the top of the report."""

from typing import Literal, NamedTuple

from lidwatch.analysis.measures.drowsiness import MIN_COVERAGE
from lidwatch.store.folder import Summary, Totals

UNSEEN_REASONS = {
    "no_face": "no face was found",
    "covered": "the eyes were covered",
    "turned_away": "the head was turned away",
    "dark": "it was too dark",
    "glare": "glare hid the eyes",
    "out_of_frame": "the eyes were outside the picture",
    "damaged": "the video was damaged",
    "frozen": "the picture or the face in it did not move",
    "no_frames": "frames were missing",
    "no_data": "the table had no values",
    "too_small": "the eyes were too small in the picture",
}
_FULL_COVERAGE = 0.95


class Verdict(NamedTuple):
    """A verdict and the sentences that back it."""

    level: Literal["danger", "warning", "unknown", "clear"]
    headline: str
    sentences: list[str]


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


def judge(summary: Summary) -> Verdict:
    """What happened. A driver who was not seen is never called alert."""
    totals = summary.totals
    cause = UNSEEN_REASONS.get(max(totals.unseen_s, key=totals.unseen_s.__getitem__, default=""))
    if not totals.coverage or totals.perclos is None:
        headline = f"Nothing could be measured: {cause or 'the recording is too short'}."
        return Verdict("unknown", headline, ["The driver's state is unknown throughout."])
    seen = f"The eyes were seen for {totals.coverage:.0%} of {clock(totals.duration_s)}"
    if cause and totals.coverage < _FULL_COVERAGE:
        seen += f"; for most of the rest {cause}, and that time is unknown"
    yawns = "" if totals.yawns_per_min is None else f", {counted(totals.events['yawn'], 'yawn')}"
    closing = (
        "" if totals.aecs_s is None else f", and took {totals.aecs_s * 1000:.0f} ms to close (AECS)"
    )
    sentences = [
        f"{seen}.",
        f"Counted: {counted(totals.events['blink'], 'blink')}, "
        f"{counted(totals.events['long_closure'], 'long closure')}{yawns}.",
        f"The eyes were shut for {totals.perclos:.1%} of the time seen (PERCLOS){closing}.",
    ]
    if given := [f"{count} {kind}" for kind, count in totals.alerts.items() if count]:
        sentences.append(f"Alerts: {', '.join(given)}.")
    return Verdict(*_verdict(totals, summary.settings.alerts.drowsy_level), sentences)


def _verdict(
    totals: Totals, drowsy_level: float
) -> tuple[Literal["danger", "warning", "unknown", "clear"], str]:
    alerts = totals.alerts
    if alerts["sleep"] or alerts["unresponsive"]:
        return "danger", "The driver's eyes were shut long enough to count as sleep."
    if alerts["microsleep"]:
        return "danger", f"The driver had {counted(alerts['microsleep'], 'microsleep')}."
    if alerts["drowsy"] or (
        totals.duration_s >= 30 and (totals.peak_drowsiness or 0) >= drowsy_level
    ):
        return "warning", "The driver showed signs of drowsiness."
    if alerts["distracted"]:
        return "warning", "The driver looked away from the road for too long."
    if totals.coverage < MIN_COVERAGE:
        return "unknown", "Too little of the driver's eyes was seen to judge."
    return "clear", "No alarm for sleep or drowsiness in the time that the eyes were seen."
