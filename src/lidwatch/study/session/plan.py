"""The tasks of a session and their trials, which follow from a seed."""

import zlib
from collections.abc import Callable
from itertools import permutations
from math import ceil
from random import Random

from pydantic import BaseModel

from lidwatch.errors import LidwatchError
from lidwatch.study.logs import Task, task_named
from lidwatch.study.logs.log import TIME_OUT_MS

COLOURS = ("red", "green", "blue", "yellow")
"""Answered with the keys 1 to 4."""
_NEUTRAL_WORDS = ("cup", "table", "ship", "window")  # as long as the colours' names
_STROOP_PRACTICE, _GONOGO_PRACTICE = 12, 10
_RARE_SHARE = 0.225
_FEEDBACK_MS = 1000
_MAX_MINUTES, _MAX_TRIALS = 120, 5000


class Trial(BaseModel):
    """What one trial shows. Block 0 is practice."""

    block: int = 1
    wait_ms: float = 0
    condition: str = ""
    stimulus: str = ""
    answer: str = ""


class Step(BaseModel):
    """One task. It ends with its trials, or with the first that ends after `duration_ms`."""

    task: Task
    trials: list[Trial]
    duration_ms: float | None = None
    limit_ms: float | None = None
    """How long a response is waited for."""
    exposure_ms: float | None = None
    """If set, the stimulus goes after this long, and every trial lasts until its limit."""
    feedback_ms: float = 0

    @property
    def size(self) -> float:
        """As in `--tasks`: minutes, or the trials that are not practice."""
        if self.duration_ms:
            return self.duration_ms / 60_000
        return sum(trial.block > 0 for trial in self.trials)

    def done_share(self, trials: int, elapsed_ms: float) -> float:
        """How much of the task is done after so many trials, practice included, in this time."""
        if trials >= len(self.trials):
            return 1.0
        if self.duration_ms:
            return (
                1.0 if elapsed_ms >= self.duration_ms else min(elapsed_ms / self.duration_ms, 0.999)
            )
        return max(0.0, 1 - (len(self.trials) - trials) / self.size)


def seed_for(person: str, session: str) -> int:
    """A seed that differs between sessions, so that nobody learns the order."""
    return zlib.crc32(f"{person}\0{session}".encode(errors="replace"))


def make_plan(tasks: str, seed: int) -> list[Step]:
    """The steps for a list such as `kss,pvt:5,stroop:96`: minutes for a PVT, otherwise trials."""
    steps = []
    for place, entry in enumerate(tasks.replace(";", ",").replace(",", " ").split()):
        name, _, amount = entry.partition(":")
        task = task_named(name)
        if task not in _MAKERS:
            raise LidwatchError(
                "lidwatch has no simulator. Give its log to `lidwatch study score`."
            )
        make, size, most = _MAKERS[task]
        try:
            size = float(amount or size)
        except ValueError:
            size = 0
        if not 0 < size <= most:
            raise LidwatchError(f"{entry}: the number must be over 0 and at most {most}.")
        steps.append(make(Random(f"{seed} {place}"), size))
    if not steps:
        raise LidwatchError("--tasks is empty. Give a list such as kss,pvt,kss.")
    return steps


def as_typed(plan: list[Step]) -> str:
    """The list that `make_plan` makes `plan` from."""
    return ",".join(step.task + f":{step.size:g}" * (step.task != "kss") for step in plan)


def _vigilance(task: Task, shortest_ms: int, longest_ms: int) -> Callable[[Random, float], Step]:
    def make(random: Random, minutes: float) -> Step:
        # The interval runs from the response, so the feedback is part of it. There are enough
        # trials for someone who answers every one too early.
        trials = [
            Trial(wait_ms=random.randint(shortest_ms, longest_ms) - _FEEDBACK_MS)
            for _ in range(ceil(minutes * 60_000 / _FEEDBACK_MS))
        ]
        return Step(
            task=task,
            trials=trials,
            duration_ms=minutes * 60_000,
            limit_ms=TIME_OUT_MS,
            feedback_ms=_FEEDBACK_MS,
        )

    return make


def _srt(random: Random, count: float) -> Step:
    trials = [Trial(wait_ms=250 * (1 + at % 10)) for at in range(ceil(count))]
    random.shuffle(trials)
    return Step(task="srt", trials=trials, limit_ms=TIME_OUT_MS, feedback_ms=250)


def _stroop(random: Random, count: float) -> Step:
    def block(number: int, length: int) -> list[Trial]:
        pairs = list(permutations(COLOURS, 2))
        random.shuffle(pairs)
        trials = []
        for at in range(length):
            ink, other = pairs[at // 3 % len(pairs)]
            neutral = _NEUTRAL_WORDS[COLOURS.index(other)]
            kinds = (("congruent", ink), ("incongruent", other), ("neutral", neutral))
            kind, word = kinds[at % 3]
            trials.append(
                Trial(block=number, wait_ms=1000, condition=kind, stimulus=word, answer=ink)
            )
        random.shuffle(trials)
        return trials

    trials = block(0, _STROOP_PRACTICE) + block(1, ceil(count))
    return Step(task="stroop", trials=trials, limit_ms=3000, feedback_ms=500)


def _gonogo(random: Random, count: float) -> Step:
    trials, length = [], ceil(count / 2)
    for half, kinds in ((1, ("go", "nogo")), (2, ("nogo", "go"))):
        rare = round(length * _RARE_SHARE)
        conditions = [kinds[at >= rare] for at in range(length)]
        random.shuffle(conditions)
        trials += [Trial(block=half, condition=condition) for condition in conditions]
    practice = [Trial(block=0, condition=("go", "nogo")[at % 2]) for at in range(_GONOGO_PRACTICE)]
    random.shuffle(practice)
    return Step(task="gonogo", trials=practice + trials, limit_ms=2000, exposure_ms=100)


def _kss(_random: Random, _count: float) -> Step:
    return Step(task="kss", trials=[Trial()])


# Each task's maker, its usual size and its largest.
_MAKERS: dict[Task, tuple[Callable[[Random, float], Step], float, int]] = {
    "pvt": (_vigilance("pvt", 2000, 10_000), 10, _MAX_MINUTES),
    "pvt_b": (_vigilance("pvt_b", 1000, 4000), 3, _MAX_MINUTES),
    "srt": (_srt, 50, _MAX_TRIALS),
    "stroop": (_stroop, 72, _MAX_TRIALS),
    "gonogo": (_gonogo, 640, _MAX_TRIALS),
    "kss": (_kss, 1, 1),
}
