"""The report's plain name for each column of the tables, and what it means."""

from typing import NamedTuple

from lidwatch.study.logs.log import TASK_NAMES, task_named
from lidwatch.study.validation.measuring import WHOLE


class Term(NamedTuple):
    """A name that reads within a sentence, with its unit if it has one."""

    name: str
    meaning: str


MEASURE_TERMS = {
    "drowsiness": Term("drowsiness score", "All the signs of drowsiness weighed into one, 0 to 1."),
    "perclos": Term(
        "PERCLOS", "The share of the time seen in which the eyes were at least 80% shut."
    ),
    "perclos_without_blinks": Term("PERCLOS without blinks", "PERCLOS, less closures under 0.5 s."),
    "perclos_without_yawns": Term("PERCLOS without yawns", "PERCLOS, less the time in yawns."),
    "half_shut_share": Term("time half shut", "The share of time with the eyes half open or less."),
    "mean_openness": Term("eye openness", "The mean, where 1 is the person's alert open eye."),
    "lid_droop": Term("lid droop", "How far short of open the lids rest between closures."),
    "blinks_per_min": Term("blinks a minute", "Closures under 0.5 s."),
    "long_closures_per_min": Term("long closures a minute", "Closures of 0.5 s or more."),
    "blink_duration_s": Term(
        "blink length (s)", "The mean, taken at half of each closure's depth."
    ),
    "aecs_s": Term("closing time (s)", "AECS: the mean time from 80% to 20% open."),
    "reopening_s": Term("reopening time (s)", "The mean time from shut to 80% open."),
    "amplitude_over_velocity_s": Term(
        "lid sluggishness (s)", "A closure's depth over its top speed."
    ),
    "yawns_per_min": Term("yawns a minute", "Counted while the mouth was seen."),
    "nods_per_min": Term("nods a minute", "Drops of the head that return within 3 s."),
    "look_away_share": Term("time looking away", "The share of time spent looking aside or down."),
    "head_tilt_share": Term(
        "time with the head tilted", "The share of time with it rolled 15° or more."
    ),
    "facial_movement_per_s": Term("facial movement", "How fast the mouth and the brows move."),
}
OUTCOME_TERMS = {
    "mean_speed_per_s": Term("reaction speed (1/s)", "The mean of 1 over each reaction time."),
    "lapses": Term("lapses", "Reactions of 500 ms or more, or 355 ms in the brief PVT."),
    "median_rt_ms": Term("median reaction (ms)", "The middle one of the valid reaction times."),
    "interference_ms": Term("interference (ms)", "The delay when the word names another colour."),
    "accuracy": Term("accuracy", "The share of answers that were right."),
    "d_prime": Term("discrimination (d′)", "How well targets were told from other stimuli."),
    "omissions": Term("missed targets", "Targets that got no response."),
    "commissions": Term("false responses", "Responses to stimuli that were not targets."),
    "kss": Term("sleepiness rating", "The Karolinska scale, from 1 (alert) to 9 (fighting sleep)."),
    "lane_position_sd_m": Term("weaving (m)", "The standard deviation of the lane position."),
    "steering_reversals_per_min": Term("steering reversals a minute", "Turns of 3° or more."),
}
"""The outcomes that the page shows. The tables have them all."""


def plain_name(column: str, task: str = WHOLE, with_unit: bool = True) -> str:
    """Such as `lapses in the PVT`."""
    term = MEASURE_TERMS.get(column) or OUTCOME_TERMS.get(column)
    name = term.name if term else column.replace("_", " ")
    name = name if with_unit else name.partition(" (")[0]
    return name if task == WHOLE else f"{name} in the {TASK_NAMES[task_named(task)]}"


def capitalised(text: str) -> str:
    """With a capital first, and the other letters as they are."""
    return text[:1].upper() + text[1:]
