"""The drowsiness score and `study fit` on Massoz et al.'s sleep-deprivation study, and the time
that its report takes.

python -m benchmarks.massoz DATA
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchmarks.timing import LIDWATCH, cost_of, print_table
from lidwatch.settings import Settings
from lidwatch.study.fitting import fit_model
from lidwatch.study.sessions import Session, read_study
from lidwatch.study.validation.findings import tables_of
from lidwatch.study.validation.measuring import Measurements, as_table, measure_study

MEASURES = ("drowsiness", "half_shut_share", "mean_openness", "perclos")
OUTCOMES = ("mean_speed_per_s", "lapses")


def interval(value: float, low: float, high: float, digits: int = 3) -> str:
    return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def without_profiles(sessions: list[Session], out: Path) -> Measurements:
    """Measure each session as a stranger's, and then say whose it was."""
    strangers = [
        replace(session, person=f"{session.person} {session.name}") for session in sessions
    ]
    found = measure_study(strangers, out, Settings())
    for row in found.sessions + found.epochs:
        row["person"] = str(row["person"]).split()[0]
    found.runs = [run._replace(person=run.person.split()[0]) for run in found.runs]
    return found


def score_rows(studies: list[dict[str, pl.DataFrame]]) -> Iterator[list[str]]:
    for measure in MEASURES:
        rows = (tables["roc"].filter(target="pvt", measure=measure) for tables in studies)
        yield [
            f"AUC of `{measure}`",
            *(interval(*row["auc", "low", "high"].row(0)) for row in rows),
        ]
    for condition in ("rested", "deprived"):
        rows = (tables["alerts"].filter(condition=condition) for tables in studies)
        rates = (interval(*row["per_hour", "low", "high"].row(0), 1) for row in rows)
        yield [f"`drowsy` alerts per {condition} hour", *rates]


def main_rows(correlations: pl.DataFrame) -> Iterator[list[str]]:
    rows = correlations.filter(pl.col("outcome").is_in(OUTCOMES), level="session")
    for (measure,), own in rows.group_by("measure", maintain_order=True):
        cells = (own.filter(outcome=name)["r", "low", "high", "p_holm"].row(0) for name in OUTCOMES)
        yield [
            f"`{measure}`",
            *(interval(*cell[:3], 2) + " \\*" * (cell[3] < 0.05) for cell in cells),
        ]


def main(data: Path) -> None:
    sessions = read_study(data / "massoz")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        cost = cost_of(*LIDWATCH, "study", "validate", data / "massoz", "--out", out)
        found = measure_study(sessions, out, Settings())
        studies = [tables_of(found), tables_of(without_profiles(sessions, out / "strangers"))]
    print_table(["", "Rested profile", "No profile"], score_rows(studies))
    print_table(["Camera measure", *OUTCOMES], main_rows(studies[0]["correlations"]))
    fit = fit_model(as_table(found.epochs), "pvt", Settings().alerts.drowsy_level)
    print_table(
        [fit.model.trained_on, "Fitted, one person left out", "Shipped"],
        (
            [name, interval(*fitted), interval(*shipped)]
            for name, fitted, shipped in zip(fit.present._fields, *fit[1:], strict=True)
        ),
    )
    print_table(
        ["`study validate`, from nothing", "Wall s", "CPU s", "Peak MB"],
        [
            [
                f"{len(sessions)} sessions",
                f"{cost.wall_s:.1f}",
                f"{cost.cpu_s:.1f}",
                f"{cost.peak_mb:.0f}",
            ]
        ],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
