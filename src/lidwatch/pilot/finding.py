"""What a pilot found, in words."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from math import floor, log10
from typing import NamedTuple, get_args

from lidwatch.analysis.alerts import AlertKind
from lidwatch.pilot.boxes import Shift
from lidwatch.pilot.daylight import DAY_HOURS, DUSK_DEG
from lidwatch.pilot.rates import Census, Exposure, HourlyRate
from lidwatch.pilot.sweep import Sweep
from lidwatch.wording import clock, counted

_CLOCK_SLACK = timedelta(minutes=5)


class PilotFinding(NamedTuple):
    """The top of the report, and the terminal's summary."""

    headline: str
    is_settled: bool
    sentences: list[str]
    notes: list[str]
    """What limits it."""


def figure(per_h: float) -> str:
    """A rate to two digits, or to a whole number if it is large."""
    return f"{per_h:,.{max(1 - floor(log10(per_h)), 0)}f}" if per_h else "0"


def rate_in_words(rate: HourlyRate) -> str:
    """One figure, or two while episodes are undecided."""
    is_known = rate.at_least == rate.at_most
    return (
        figure(rate.at_least) if is_known else f"{figure(rate.at_least)} to {figure(rate.at_most)}"
    )


def interval_in_words(rate: HourlyRate) -> str:
    """The 95% interval."""
    return f"{figure(rate.low)}–{figure(rate.high)}"


def state_finding(census: Census, sweep: Sweep) -> PilotFinding:
    """No single rate is given unless every episode is decided."""
    whole, total = census.part(), len(census.episodes)
    rate, undecided = whole.rate("false"), whole.undecided()
    if rate is None:
        headline = "No driving was recorded, so there are no rates."
    elif undecided:
        headline = (
            f"The rate of false alerts is not settled: {undecided:,} of "
            f"{counted(total, 'episode')} {'is' if undecided == 1 else 'are'} unreviewed or "
            f"unsure. So far it is between {figure(rate.at_least)} and {figure(rate.at_most)} per "
            f"driving hour (95% interval {interval_in_words(rate)})."
        )
    elif rate.at_least:
        headline = (
            f"There were {figure(rate.at_least)} false alerts per driving hour (95% interval "
            f"{interval_in_words(rate)}), or one in every {clock(3600 / rate.at_least)}."
        )
    else:
        headline = (
            f"There was no false alert in {clock(whole.driven_s)} of driving. That shows the rate "
            f"to be under {figure(rate.high)} per driving hour (95% interval)."
        )
    sentences = [*_sentences(census, whole), *_sweep_sentences(sweep)]
    return PilotFinding(headline, not undecided, sentences, list(_notes(census, sweep)))


def daylight_in_words(census: Census) -> str:
    """Which rule told day from night, and for how much of the driving."""
    stretches = [own for shift in census.stretches.values() for own in shift]
    by_sun_s, by_hour_s = (
        sum(own.driven_s for own in stretches if own.has_position == has) for has in (True, False)
    )
    local = census.fleet.shifts[0].started_at.astimezone()
    zone = census.zone or f"this machine's time zone ({local:%Z}; --time-zone gives another)"
    rules = [
        f"For {clock(by_sun_s)} of driving a position was logged, and night is when the sun was "
        f"more than {-DUSK_DEG:g}° below the horizon." * (by_sun_s > 0),
        f"For {clock(by_hour_s)} of driving no position was logged, and night is from "
        f"{DAY_HOURS.stop}:00 to {DAY_HOURS.start}:00 in {zone}." * (by_hour_s > 0),
    ]
    return " ".join(filter(None, rules))


def _sentences(census: Census, whole: Exposure) -> Iterator[str]:
    boxes = f"{len(census.boxes):,} {'box' if len(census.boxes) == 1 else 'boxes'}"
    share = f" ({whole.seen_s / whole.driven_s:.0%})" if whole.rate("false") else ""
    parked = f" Another {clock(whole.parked_s)} parked is left out." * (whole.parked_s > 0)
    yield (
        f"{boxes} recorded {clock(whole.driven_s)} of driving, and the eyes were seen for "
        f"{clock(whole.seen_s)} of it{share}.{parked}"
    )
    counts = (f"{whole.count(own):,} {own}" for own in ("true", "false", "unsure", "unreviewed"))
    yield f"{counted(len(census.episodes), 'episode')}: {', '.join(counts)}."
    if (rate := whole.rate("true")) and whole.count("true"):
        yield (
            f"True alerts came at {rate_in_words(rate)} per driving hour (95% interval "
            f"{interval_in_words(rate)})."
        )
    if (false := whole.count("false")) > 1:
        kind = max(get_args(AlertKind), key=lambda own: whole.count("false", own))
        box = max(census.boxes, key=lambda own: census.part(own).count("false"))
        leaders = [(whole.count("false", kind), f"were {kind}")]
        leaders += [(census.part(box).count("false"), f"came from {box}")] * (len(census.boxes) > 1)
        if most := [f"{count:,} {words}" for count, words in leaders if count > false / 2]:
            yield f"Of the {false:,} judged false, {' and '.join(most)}."


def _sweep_sentences(sweep: Sweep) -> Iterator[str]:
    """The trial that drops most false episodes and nothing that is, or may be, true."""
    harmless = [
        own
        for own in sweep.outcomes[1:]
        if own.dropped["false"] == own.dropped.total() > 0 and not own.new
    ]
    if harmless and sweep.outcomes[0].is_unchanged:
        best = max(harmless, key=lambda own: own.dropped["false"])
        yield (
            f"With {best.name}, {counted(best.dropped['false'], 'false episode')} and no other "
            "would have been dropped. True alerts may then come later, and a value that was chosen "
            "on this driving needs trying on more."
        )


def _notes(census: Census, sweep: Sweep) -> Iterator[str]:
    fleet, ledger = census.fleet, census.ledger
    yield from (f"Left out, with its hours and episodes: {cause}" for cause in fleet.left_out)
    yield from (f"Decisions that are not counted: {cause}" for cause in ledger.unreadable.values())
    if missing := [f"{clock(time_s)} of {box}" for box, time_s in fleet.missing_s().items()]:
        yield f"Folders are missing from within runs: {', '.join(missing)}."
    if pruned := fleet.pruned():
        yield (
            f"A quota deleted {counted(len(pruned), 'folder')}, of which "
            f"{sum(own.has_episodes for own in pruned):,} had episodes. The quiet ones go first, "
            f"so the rates of {', '.join(sorted({own.device for own in pruned}))} are too high."
        )
    if unfinished := [str(own.copies[0]) for own in fleet.shifts if not own.is_finished]:
        yield f"Unfinished, and counted as far as they were written: {', '.join(unfinished)}."
    if copies := sum(len(shift.copies) > 1 for shift in fleet.shifts):
        yield f"Found in more than one place, and counted once: {counted(copies, 'folder')}."
    if disputed := sum(ledger.is_disputed(own.episode) for own in census.episodes):
        yield (
            f"Judged differently in two folders, of which the later decision counts: "
            f"{counted(disputed, 'episode')}."
        )
    decided = [own for own in census.episodes if own.judgement in ("true", "false")]
    if blind := sum(not own.saw_clip for own in decided):
        yield (f"Judged without a clip, from the tracker's own trace: {counted(blind, 'episode')}.")
    if len({run[0].result.summary.settings.alerts for run in fleet.runs}) > 1:
        yield "The runs did not all have the same alert settings, and the rates mix them."
    for box in dict.fromkeys(_boxes_in_two_places(fleet.runs)):
        yield (
            f"Runs of {box} overlap in time. Its clock was wrong, or several boxes share that "
            "name and are shown as one; give each its own --device."
        )
    yield from (f"Left out of the other thresholds: {cause}" for cause in sweep.left_out)
    if sweep.outcomes and not sweep.outcomes[0].is_unchanged:
        yield (
            "A replay with the boxes' own settings does not give just what they recorded, as when "
            "another version ran on them or a run's folders are missing. Compare the other "
            'thresholds with the row "as set".'
        )


def _boxes_in_two_places(runs: list[list[Shift]]) -> Iterator[str]:
    def ended_at(run: list[Shift]) -> datetime:
        return run[-1].started_at + timedelta(seconds=run[-1].duration_s)

    for run, then in pairwise(runs):
        if run[0].device == then[0].device and then[0].started_at + _CLOCK_SLACK < ended_at(run):
            yield run[0].device
