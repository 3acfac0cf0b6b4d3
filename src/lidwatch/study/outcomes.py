"""Each task's standard outcomes. NaN is unknown."""

from collections.abc import Callable
from functools import partial
from math import nan
from statistics import NormalDist

import numpy as np
import polars as pl

from lidwatch.observation import Floats
from lidwatch.study.logs import Task, TaskLog
from lidwatch.study.logs.log import TIME_OUT_MS

Outcomes = dict[str, float]

FALSE_START_MS = 100
_SRT_RANGE_MS = (150, 3000)
_STROOP_CONDITIONS = ("congruent", "incongruent", "neutral", "dots")
# These say how much there is, and not how well it was done.
SIZES = ("trials", "ratings", "duration_s", "without_time")
_COUNTS = (
    *("lapses", "false_starts", "time_outs", "anticipations", "too_slow"),
    *("omissions", "commissions"),
)


def outcomes_of(log: TaskLog) -> Outcomes:
    """The outcomes of a whole log, or of a part of one, as far as it supports them."""

    def is_known(name: str) -> bool:
        if log.is_too_short:
            return name.endswith(SIZES)
        return not (log.is_cut and name.endswith(_COUNTS))

    outcomes = _SCORERS[log.task](log.rows)
    return {name: value if is_known(name) else nan for name, value in outcomes.items()}


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else nan


def _spread(rt_ms: Floats) -> Outcomes:
    return {
        "median_rt_ms": float(np.median(rt_ms)) if len(rt_ms) else nan,
        "mean_rt_ms": _mean(rt_ms),
        "sd_rt_ms": float(rt_ms.std(ddof=1)) if len(rt_ms) > 1 else nan,
    }


def _pvt(rows: pl.DataFrame, lapse_ms: float) -> Outcomes:
    all_ms = rows["rt_ms"].to_numpy()
    rt_ms = np.sort(np.minimum(all_ms[all_ms >= FALSE_START_MS], TIME_OUT_MS))
    speeds, tenth = 1000 / rt_ms, max(1, round(len(rt_ms) / 10))
    return {
        "trials": len(rt_ms),
        "lapses": int((rt_ms >= lapse_ms).sum()),
        "lapse_share": _mean(rt_ms >= lapse_ms),
        "mean_speed_per_s": _mean(speeds),
        "harmonic_mean_rt_ms": 1000 / _mean(speeds),
        **_spread(rt_ms),
        "fastest_tenth_rt_ms": _mean(rt_ms[:tenth]),
        "slowest_tenth_speed_per_s": _mean(speeds[-tenth:]),
        "false_starts": int((all_ms < FALSE_START_MS).sum()),
        "time_outs": int((rt_ms == TIME_OUT_MS).sum()),
        "without_time": int(np.isnan(all_ms).sum()),
    }


def _srt(rows: pl.DataFrame) -> Outcomes:
    all_ms, (shortest_ms, longest_ms) = rows["rt_ms"].to_numpy(), _SRT_RANGE_MS
    rt_ms = all_ms[(all_ms >= shortest_ms) & (all_ms <= longest_ms)]
    return {
        "trials": len(rt_ms),
        **_spread(rt_ms),
        "anticipations": int((all_ms < shortest_ms).sum()),
        "too_slow": int((~(all_ms <= longest_ms)).sum()),
    }


def _stroop(rows: pl.DataFrame) -> Outcomes:
    rt_ms, conditions = rows["rt_ms"].to_numpy(), rows["condition"].to_numpy()
    is_correct = rows["is_correct"].to_numpy() & np.isfinite(rt_ms)
    means = {name: _mean(rt_ms[is_correct & (conditions == name)]) for name in _STROOP_CONDITIONS}
    return {
        "trials": len(rt_ms),
        "interference_ms": means["incongruent"] - means["congruent"],
        "interference_over_neutral_ms": means["incongruent"] - means["neutral"],
        **{f"{name}_rt_ms": mean for name, mean in means.items() if name in conditions},
        **_spread(rt_ms[is_correct]),
        "accuracy": _mean(is_correct),
        "time_outs": int(np.isnan(rt_ms).sum()),
    }


def _detection(rows: pl.DataFrame) -> Outcomes:
    rt_ms, is_target, is_early = (rows[name].to_numpy() for name in rows.columns[:3])
    has_responded = np.isfinite(rt_ms)
    on_targets, on_others = has_responded[is_target], has_responded[~is_target]
    # Half a response is added to each count, so that a faultless run has a finite d′.
    hit_z, false_z = (
        NormalDist().inv_cdf((responses.sum() + 0.5) / (len(responses) + 1))
        for responses in (on_targets, on_others)
    )
    return {
        "trials": len(rt_ms),
        "omissions": int((~on_targets).sum()),
        "commissions": int(on_others.sum()),
        "omission_share": _mean(~on_targets),
        "commission_share": _mean(on_others),
        "d_prime": hit_z - false_z if len(on_targets) and len(on_others) else nan,
        **_spread(rt_ms[is_target & has_responded & ~is_early]),
        "anticipations": int((has_responded & is_early).sum()),
    }


def _gonogo(rows: pl.DataFrame) -> Outcomes:
    trials = rows.select("rt_ms", "is_target", "is_early")
    outcomes = _detection(trials)
    for half, name in ((1, "first_half"), (2, "second_half")):
        own = _detection(trials.filter(rows["half"] == half))
        outcomes |= {f"{name}_{outcome}": value for outcome, value in own.items()}
    return outcomes


def _kss(rows: pl.DataFrame) -> Outcomes:
    ratings = rows["rating"].drop_nans().to_numpy()
    return {"ratings": len(ratings), "kss": _mean(ratings)}


def _drive(rows: pl.DataFrame) -> Outcomes:
    kept = rows.drop_nans("lane_m")
    offsets_m = kept.select(pl.col("lane_m") - pl.col("lane_m").mean().over("lane"))["lane_m"]
    steps_s = rows["step_s"].to_numpy()

    def per_min(name: str) -> float:
        counts = rows[name].to_numpy()
        known_s = steps_s[np.isfinite(counts)].sum()
        return float(60 * np.nansum(counts) / known_s) if known_s else nan

    return {
        "duration_s": float(steps_s.sum()),
        "lane_position_sd_m": float(offsets_m.to_numpy().std(ddof=1)) if len(kept) > 1 else nan,
        "steering_reversals_per_min": per_min("reversals"),
        "fine_steering_reversals_per_min": per_min("fine_reversals"),
    }


_SCORERS: dict[Task, Callable[[pl.DataFrame], Outcomes]] = {
    "pvt": partial(_pvt, lapse_ms=500),
    "pvt_b": partial(_pvt, lapse_ms=355),
    "srt": _srt,
    "stroop": _stroop,
    "gonogo": _gonogo,
    "kss": _kss,
    "drive": _drive,
}
