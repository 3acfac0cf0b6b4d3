"""When a log's vehicle was parked."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from lidwatch.analysis.vehicle import VehicleChange
from lidwatch.observation import Span
from lidwatch.settings import AlertSettings


def parked_spans(
    changes: Sequence[VehicleChange], settings: AlertSettings, end_s: float
) -> list[Span]:
    """The stretches before `end_s` in which the alarms rested."""
    states = groupby(changes, lambda change: change.vehicle.is_parked(settings))
    edges = [(min(next(own).time_s, end_s), is_parked) for is_parked, own in states]
    return [
        (start_s, until_s)
        for (start_s, is_parked), (until_s, _) in pairwise([*edges, (end_s, False)])
        if is_parked and start_s < until_s
    ]
