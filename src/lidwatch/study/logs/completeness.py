"""Whether a log holds its whole task, and saying what it lacks."""

from dataclasses import replace
from itertools import pairwise
from math import floor

from lidwatch.study.logs.log import TASK_NAMES, TaskLog
from lidwatch.wording import clock, counted

MIN_TRIALS = 10
# Time-outs leave a sleeper few trials in a whole PVT, of which the shortest lasts 3 min.
_LONG_ENOUGH_S = 120.0
_MIN_DRIVE_S = 10.0
_AS_GOOD_AS_WHOLE = 0.95


def with_shortfalls(log: TaskLog) -> TaskLog:
    """The whole log, marked and with a note if it is cut, too short or broken by pauses."""
    if log.task == "kss":
        return log
    name, done, notes = TASK_NAMES[log.task], log.done_share, []
    is_cut = done is not None and done < _AS_GOOD_AS_WHOLE
    if log.task == "drive":
        size, is_too_short = clock(log.time_on_task_s), log.time_on_task_s < _MIN_DRIVE_S
    else:
        size = counted(len(log.rows), "trial")
        is_long = len(log.rows) >= MIN_TRIALS or log.time_on_task_s >= _LONG_ENOUGH_S
        is_too_short = not is_long and (done is None or is_cut)
    if done is not None and done < 1:
        note = (
            f"The {name} is incomplete: it stopped after {size}, {floor(100 * done)}% of the way."
        )
        if is_too_short:
            note += " That is too little to score, so its outcomes are unknown."
        elif is_cut:
            note += " Its counts are unknown, and its means and shares are of that part."
        notes.append(note)
    elif is_too_short:
        notes.append(
            f"The {name} has only {size}, so it seems incomplete. That is too little to stand for "
            "the task, and a validation takes its outcomes as unknown."
        )
    if breaks_s := [later[0] - first[1] for first, later in pairwise(log.stretches_s)]:
        notes.append(
            f"The {name} had {counted(len(breaks_s), 'break')}, of {clock(sum(breaks_s))} in all. "
            "That is not time on task."
        )
    return replace(log, notes=[*log.notes, *notes], is_cut=is_cut, is_too_short=is_too_short)
