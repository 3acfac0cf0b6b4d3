"""Garwood's exact 95% interval for a Poisson count."""

from functools import cache

import numpy as np

_TAIL = 0.025
_HALVINGS = 50


def poisson_low(count: int) -> float:
    """The least mean that could well have given `count`."""
    return _mean_at(count - 1, 1 - _TAIL) if count else 0.0


def poisson_high(count: int) -> float:
    """The greatest mean that could well have given `count`."""
    return _mean_at(count, _TAIL)


@cache
def _mean_at(count: int, probability: float) -> float:
    """The mean at which `count` or fewer have this probability."""
    counts = np.arange(count + 1)
    log_factorials = np.log(counts.clip(1)).cumsum()
    low, high = 0.0, 2.0 * count + 10
    for _ in range(_HALVINGS):
        mean = (low + high) / 2
        is_too_small = np.exp(counts * np.log(mean) - mean - log_factorials).sum() > probability
        low, high = (mean, high) if is_too_small else (low, mean)
    return (low + high) / 2
