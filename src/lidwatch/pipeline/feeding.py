"""Giving the online analyser what was seen, and what was known of the vehicle at the time."""

from collections import deque
from collections.abc import Iterable, Iterator

from lidwatch.analysis.analyser import Update
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.observation import Observations
from lidwatch.sources.spans import ROUNDING_S
from lidwatch.store.vehicle import VehicleChange


def feed(
    analyser: OnlineAnalyser, blocks: Iterable[Observations], vehicle: Iterable[VehicleChange]
) -> Iterator[Update]:
    """What each block leads to, and last what the end does."""
    changes = deque(vehicle)
    for block in blocks:
        while changes and (
            at := block["time_s"].searchsorted(changes[0].time_s - ROUNDING_S)
        ) < len(block):
            yield analyser.push(block[:at])
            analyser.policy.vehicle, block = changes.popleft().vehicle, block[at:]
        yield analyser.push(block)
    yield analyser.finish()
