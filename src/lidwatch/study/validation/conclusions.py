"""What a study's tables say of the drowsiness score, in words."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import polars as pl

from lidwatch.study.validation.findings import MIN_EPOCHS, MIN_PEOPLE
from lidwatch.study.validation.measuring import WHOLE
from lidwatch.study.validation.targets import TARGETS
from lidwatch.study.validation.terms import plain_name
from lidwatch.wording import counted

SCORE = "drowsiness"
# Fixed beforehand, so that the report cannot pick whichever came out best. The sign is that of
# the outcome's change with sleepiness.
PRIMARY_OUTCOMES = {
    ("pvt", "mean_speed_per_s"): -1,
    ("pvt_b", "mean_speed_per_s"): -1,
    (WHOLE, "kss"): 1,
    ("drive", "lane_position_sd_m"): 1,
    ("srt", "median_rt_ms"): 1,
    ("gonogo", "d_prime"): -1,
    ("stroop", "interference_ms"): 1,
}
ALPHA = 0.05
Level = Literal["clear", "warning", "unknown"]
Tables = Mapping[str, pl.DataFrame]


class Claim(NamedTuple):
    """One finding, and the figures behind it. `level` is the page's colour for it."""

    level: Level
    statement: str
    evidence: str
    target: str | None = None


class Conclusion(NamedTuple):
    """The main finding, the others, and what there was too little data for."""

    main: Claim
    others: list[Claim]
    gaps: list[str]

    @property
    def sentences(self) -> list[str]:
        """All of it, for a terminal."""
        claims = [self.main, *self.others]
        return [f"{claim.statement} {claim.evidence}" for claim in claims] + self.gaps


def conclude(tables: Tables) -> Conclusion:
    """The main finding is the first that has enough data, whichever way it came out."""
    areas = rows_of(tables["roc"], measure=SCORE)
    # A session's condition says less about a minute of it than a task or a rating does.
    claims = [_of_area(row) for row in areas if row["enough_data"] and row["target"] != "deprived"]
    claims += _of_correlations(tables["correlations"])
    claims += [_of_area(row) for row in areas if row["enough_data"] and row["target"] == "deprived"]
    gaps = [too_few_epochs(row) for row in areas if not row["enough_data"]]
    if claims:
        return Conclusion(claims[0], claims[1:], gaps)
    people = tables["sessions"]["person"].n_unique()
    reason = (
        f"It has {_people(people)}. A finding needs {MIN_PEOPLE} who were each seen by the camera "
        "and measured both alert and drowsy."
    )
    statement = "This study has too little data to say whether the drowsiness score works."
    return Conclusion(Claim("unknown", statement, reason), [], gaps)


def rows_of(table: pl.DataFrame, **values: object) -> list[dict[str, Any]]:
    """The rows that have these values. A table with nothing to say has no columns either."""
    return [] if table.is_empty() else table.filter(**values).to_dicts()


def too_few_epochs(row: Mapping[str, Any]) -> str:
    """Why a row of roc.csv supports no claim."""
    target = TARGETS[row["target"]]
    return (
        f"There is too little to set {target.drowsy} against {target.alert}: {_sample(row)}. "
        f"Each side needs {MIN_EPOCHS} epochs from {MIN_PEOPLE} people."
    )


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count} people"


def _sample(row: Mapping[str, Any]) -> str:
    return " against ".join(
        f"{counted(row[f'{side}_epochs'], 'epoch')} of {_people(row[f'{side}_people'])}"
        for side in ("drowsy", "alert")
    )


def _of_area(row: Mapping[str, Any]) -> Claim:
    target = TARGETS[row["target"]]
    level: Level
    if row["low"] > 0.5:
        level, start = "clear", "The drowsiness score was higher in"
    elif row["high"] < 0.5:
        level, start = "warning", "Against its purpose, the drowsiness score was lower in"
    else:
        level, start = "unknown", "This study does not show a higher drowsiness score in"
    evidence = (
        f"It puts {row['auc']:.0%} of such pairs in order, where chance gives 50%: an AUC "
        f"of {row['auc']:.2f} (95% interval {row['low']:.2f} to {row['high']:.2f}). That rests on "
        f"{_sample(row)}. {target.caveat}"
    )
    return Claim(level, f"{start} {target.drowsy} than in {target.alert}.", evidence, row["target"])


def _of_correlations(table: pl.DataFrame) -> Iterator[Claim]:
    for (task, outcome), sign in PRIMARY_OUTCOMES.items():
        pair = {"measure": SCORE, "task": task, "outcome": outcome, "enough_data": True}
        if rows := rows_of(table, level="session", **pair) or rows_of(table, level="epoch", **pair):
            yield _of_correlation(rows[0], plain_name(outcome, task, with_unit=False), sign)


def _of_correlation(row: Mapping[str, Any], name: str, sign: int) -> Claim:
    evidence = (
        f"The correlation within people is {row['r']:.2f} (95% interval {row['low']:.2f} to "
        f"{row['high']:.2f}), over {_people(row['people'])}"
    ).replace("-", "−")
    between = f"From {row['level']} to {row['level']}"
    if row["p_holm"] is None or row["p_holm"] >= ALPHA or row["low"] <= 0 <= row["high"]:
        statement = f"{between}, this study does not show that the score follows the {name}."
        return Claim("unknown", statement, f"{evidence}, and may be chance.")
    is_expected = row["r"] * sign > 0
    statement = (
        f"{between}, a person's {name} {'rose' if row['r'] > 0 else 'fell'} as their score rose"
        f"{'' if is_expected else ', which is the wrong way'}."
    )
    return Claim("clear" if is_expected else "warning", statement, f"{evidence}.")
