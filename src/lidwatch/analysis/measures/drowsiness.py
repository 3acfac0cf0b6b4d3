"""Drowsiness from 0 to 1: the cues' evidence over several spans of time, weighed and summed."""

from collections import Counter
from collections.abc import Mapping
from math import tanh
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError, model_validator

from lidwatch.analysis.measures.cues import CUES, FACIAL_MOVEMENT, Baseline, evidence_of
from lidwatch.analysis.measures.window import Window
from lidwatch.errors import LidwatchError
from lidwatch.settings import Section, explain
from lidwatch.storage import read_text

MIN_COVERAGE = 0.5
SHORTEST_DROWSY_WINDOW_S = 30.0  # in less, one closure is a large share
SPANS_S = {"now": 20, "minute": 60, "trend": 300}
_NAMED_CUES, _NAMED_FROM = 3, 0.3  # in log odds

Evidence = dict[str, float]
"""By term, which is a cue over a span, such as `perclos:minute`."""

# A judgement from published findings and one study, not a fit: see docs/drowsiness.md.
_WEIGHTS = {
    "perclos": {"now": 0.2, "minute": 0.7, "trend": 0.3},
    "half_shut_share": {"now": 0.2, "minute": 1.2, "trend": 0.6},
    "lid_droop": {"minute": 1.0, "trend": 0.6},
    "long_closures_per_min": {"minute": 0.6, "trend": 0.4},
    "blink_duration_s": {"minute": 0.5, "trend": 0.3},
    "aecs_s": {"minute": 0.15, "trend": 0.15},
    "reopening_s": {"minute": 0.15, "trend": 0.15},
    "amplitude_over_velocity_s": {"minute": 0.1, "trend": 0.1},
    "yawns_per_min": {"trend": 1.2},
    "nods_per_min": {"trend": 0.8},
    FACIAL_MOVEMENT: {"trend": 0.3},
}
_TERMS = {f"{cue}:{span}": (cue, span) for cue, spans in _WEIGHTS.items() for span in spans}
TERMS = tuple(_TERMS)


class DrowsinessModel(Section):
    """A logistic model over the terms. `lidwatch study fit` writes a site's own."""

    format_version: Literal[1] = 1
    bias: float
    weights: dict[str, float]
    trained_on: str = ""

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if unknown := self.weights.keys() - _TERMS.keys():
            raise ValueError(f"there is no term {min(unknown)!r}")
        return self

    def judge(self, evidence: Evidence) -> tuple[float, str]:
        """The score, and the cues that raised it most."""
        by_cue: dict[str, float] = dict.fromkeys(CUES, 0.0)
        for term, weight in self.weights.items():
            by_cue[_TERMS[term][0]] += weight * evidence[term]
        strongest = Counter(by_cue).most_common(_NAMED_CUES)
        return (
            0.5 + 0.5 * tanh((self.bias + sum(by_cue.values())) / 2),
            ", ".join(CUES[cue].label for cue, share in strongest if share >= _NAMED_FROM),
        )


def weigh(spans: Mapping[str, Window], baseline: Baseline) -> Evidence:
    """Every term's evidence, from a window for each of `SPANS_S`."""
    return {term: evidence_of(spans[span], baseline, cue) for term, (cue, span) in _TERMS.items()}


def load_model(path: Path | None = None) -> DrowsinessModel:
    """A site's model, or the shipped one."""
    if path is None:
        weights = {term: _WEIGHTS[cue][span] for term, (cue, span) in _TERMS.items()}
        return DrowsinessModel(bias=-3.5, weights=weights)
    try:
        return DrowsinessModel.model_validate_json(read_text(path, max_bytes=1_000_000))
    except ValidationError as error:
        raise LidwatchError(
            f"{path}: not a drowsiness model that this lidwatch reads ({explain(error)}). "
            "Make one with `lidwatch study fit`."
        ) from error
