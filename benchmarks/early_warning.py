"""How often `drowsy` comes before a first microsleep: `python -m benchmarks.early_warning DATA`.

Each of Massoz et al.'s sessions is scored with its person's rested profile, at several alert
levels. In the last row, each person gets the level that the other people's sessions choose.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

import lidwatch
from benchmarks.timing import print_table

LEVELS = (0.3, 0.4, 0.5, 0.6)
LEAD_S, MOST_ALERTS_PER_RESTED_H = 30, 1.0


class Outcome(NamedTuple):
    person: str
    rested_h: float
    rested_alerts: int
    lead_s: float | None
    """From the first `drowsy` to the first microsleep; `None` in a session without one."""


def outcome(result: lidwatch.Result, person: str, is_rested: bool, level: float) -> Outcome:
    settings = lidwatch.load_settings(overrides={"alerts.drowsy_level": level})
    alerts = lidwatch.rescore(result, settings=settings).alerts
    drowsy_s, asleep_s = (alerts.filter(kind=kind)["time_s"] for kind in ("drowsy", "microsleep"))
    lead_s = asleep_s[0] - min(drowsy_s, default=np.inf) if len(asleep_s) else None
    hours = result.summary.totals.duration_s / 3600
    return Outcome(person, hours * is_rested, len(drowsy_s) * is_rested, lead_s)


def rested_rate_per_h(outcomes: list[Outcome]) -> float:
    return sum(own.rested_alerts for own in outcomes) / sum(own.rested_h for own in outcomes)


def row(name: object, outcomes: list[Outcome]) -> tuple:
    leads_s = [own.lead_s for own in outcomes if own.lead_s is not None]
    warned = [lead_s for lead_s in leads_s if lead_s >= LEAD_S]
    rate = f"{rested_rate_per_h(outcomes):.1f}"
    return name, f"{len(warned)} of {len(leads_s)}", f"{np.median(warned):.0f}", rate


def main(data: Path) -> None:
    by_level = {level: [] for level in LEVELS}
    for rested in sorted(data.glob("massoz/*-1.csv")):
        person, profile = rested.stem.split("-")[0], lidwatch.calibrate(rested)
        for table in sorted(data.glob(f"massoz/{person}-?.csv")):
            result = lidwatch.analyze(table, profile=profile)
            for level, outcomes in by_level.items():
                outcomes.append(outcome(result, person, table == rested, level))
    held_out = []
    for person in {own.person for own in by_level[LEVELS[0]]}:
        quiet = (
            outcomes
            for outcomes in by_level.values()
            if rested_rate_per_h([own for own in outcomes if own.person != person])
            <= MOST_ALERTS_PER_RESTED_H
        )
        held_out += [own for own in next(quiet, by_level[LEVELS[-1]]) if own.person == person]
    print_table(
        ("`drowsy_level`", f"Warned {LEAD_S} s ahead", "Median lead, s", "Alerts per rested hour"),
        [*(row(*pair) for pair in by_level.items()), row("Chosen by the others", held_out)],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
