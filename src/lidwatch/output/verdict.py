"""A result in plain words, for the terminal, the index and the top of the report."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from lidwatch.analysis.alerts import AlertKind
from lidwatch.analysis.measures.drowsiness import SHORTEST_DROWSY_WINDOW_S
from lidwatch.store.freshness import staleness
from lidwatch.store.summary import Summary, Totals
from lidwatch.wording import clock, counted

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
    "artefact": "the recording was marked as an artefact",
}
CLEAR_COVERAGE = 0.7
_FULL_COVERAGE = 0.95
_BLINKS_WITHIN_S = 60.0
_BLOCK_SLACK_S = 0.5

Level = Literal["danger", "warning", "unknown", "clear"]


class Verdict(NamedTuple):
    """What a result comes to."""

    level: Level
    headline: str
    sentences: list[str]
    """The figures that back it."""
    notes: list[str]
    """What was lost, what limits the result, and whether it is stale."""


def judge(summary: Summary) -> Verdict:
    """The verdict is `clear` only if the episodes, the events and the coverage all agree."""
    level: Level = "clear"
    headline = "No alarm for sleep or drowsiness in the time that the eyes were seen."
    if found := _danger(summary):
        level, headline = "danger", found
    elif found := _warning(summary):
        level, headline = "warning", found
    elif found := _doubt(summary):
        level, headline = "unknown", found
    notes = [*summary.notes, *_study_notes(summary), *staleness(summary)]
    if summary.given_profile and len(summary.profile) > 1:
        notes.append("In the tables, the given profile holds for the person who stayed longest.")
    return Verdict(level, headline, _sentences(summary.totals), notes)


def _study_notes(summary: Summary) -> Iterator[str]:
    totals, blocks = summary.totals, summary.study.blocks
    if (labels := summary.study.labels) and (automatic := summary.automatic_totals):
        perclos = "unknown" if automatic.perclos is None else f"{automatic.perclos:.1%}"
        yield f"The labels in {labels.name} corrected this result. Before, PERCLOS was {perclos}."
    if instants := sum(block.start_s == block.end_s for block in blocks):
        yield f"Markers that have no duration, and so no measures: {instants}."
    first_s, last_s = totals.start_s - _BLOCK_SLACK_S, totals.end_s + _BLOCK_SLACK_S
    if outside := [own.name for own in blocks if own.start_s < first_s or own.end_s > last_s]:
        yield (
            f"{counted(len(outside), 'block')}, first {outside[0]}, did not lie within the time "
            f"that was analysed, from {clock(totals.start_s)} to {clock(totals.end_s)}. What lies "
            "outside it counts as unseen."
        )


def _danger(summary: Summary) -> str | None:
    episodes, shut_s = summary.totals.episodes, summary.totals.longest_closure_s or 0
    closures = episodes.get("closure", {})
    if "sleep" in closures or "unresponsive" in closures:
        return "The driver's eyes were shut long enough to count as sleep."
    if "collapse" in episodes:
        return "The driver's head dropped out of sight and did not come back up in time."
    if shut_s >= summary.settings.alerts.sleep_s:
        return f"The driver's eyes were shut for {clock(shut_s)}, though no sleep alarm was given."
    if closures:
        return f"The driver had {counted(closures['microsleep'], 'microsleep')}."
    if "unresponsive" in episodes.get("distraction", {}):
        return "The driver went on looking away from the road after the warning."
    if shut_s >= summary.settings.alerts.microsleep_s:
        return f"The driver's eyes were shut for {clock(shut_s)}, though no alarm was given."
    return None


def _warning(summary: Summary) -> str | None:
    totals = summary.totals
    is_long_enough = totals.driven_s >= SHORTEST_DROWSY_WINDOW_S
    if "drowsiness" in totals.episodes or (is_long_enough and _scores_drowsy(summary)):
        return "The driver showed signs of drowsiness."
    if "distraction" in totals.episodes:
        return "The driver looked away from the road for too long."
    return None


def _doubt(summary: Summary) -> str | None:
    totals = summary.totals
    why = "the vehicle was parked" if totals.parked_s and totals.driven_s < 1 else None
    why = why or _why_unseen(totals)
    if not totals.coverage or totals.perclos is None:
        return f"Nothing could be measured: {why or 'the recording is too short'}."
    if totals.coverage < CLEAR_COVERAGE:
        return "Too little of the driver's eyes was seen to judge."
    if "fault" in totals.standing:
        return "The eyes could not be seen at the end, so the driver's state is unknown."
    if totals.alerts["fault"] + totals.repeats.get("fault", 0) > 1:
        return "The eyes were lost too often, or for too long, to judge."
    if _scores_drowsy(summary):
        return "The drowsiness score is high, but the recording is too short to judge."
    # A table has no scale of its own: only a blink shows that its usual level is an open eye.
    is_blink_due = totals.driven_s >= _BLINKS_WITHIN_S or not summary.input.is_video
    if is_blink_due and not (totals.events["blink"] or totals.events["long_closure"]):
        return "No blink was found, so it is not known that the eyes were read rightly."
    return None


def _scores_drowsy(summary: Summary) -> bool:
    return (summary.totals.peak_drowsiness or 0) >= summary.settings.alerts.drowsy_level


def _why_unseen(totals: Totals) -> str | None:
    return UNSEEN_REASONS.get(max(totals.unseen_s, key=totals.unseen_s.__getitem__, default=""))


def _counts(totals: Totals) -> str:
    kinds = ["blink", "long_closure", *["yawn"] * (totals.yawns_per_min is not None)]
    counts = (counted(totals.events[kind], kind.replace("_", " ")) for kind in kinds)
    return f"Counted: {', '.join(counts)}."


def _sentences(totals: Totals) -> list[str]:
    if not totals.coverage or totals.perclos is None:
        return ["The eyes' state is unknown throughout."]
    seen = f"The eyes were seen for {totals.coverage:.0%} of {clock(totals.driven_s)}"
    if (why := _why_unseen(totals)) and totals.coverage < _FULL_COVERAGE:
        seen += f"; for most of the rest {why}, and that time is unknown"
    shut = f"The eyes were shut for {totals.perclos:.1%} of the time seen (PERCLOS)"
    if totals.events["yawn"] and totals.perclos_without_yawns is not None:
        shut += f", or {totals.perclos_without_yawns:.1%} outside yawns"
    if totals.aecs_s is not None:
        shut += f", and took {totals.aecs_s * 1000:.0f} ms to close (AECS)"
    sentences = [f"{seen}.", _counts(totals), f"{shut}."]
    if totals.parked_s:
        sentences.append(f"The vehicle was parked for another {clock(totals.parked_s)}.")
    worst = sum(map(Counter, totals.episodes.values()), Counter[str]())
    if given := [f"{worst[kind]} {kind}" for kind in get_args(AlertKind) if worst[kind]]:
        sentences.append(f"Episodes, by their worst alert: {', '.join(given)}.")
    return sentences
