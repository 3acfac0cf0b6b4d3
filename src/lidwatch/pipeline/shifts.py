"""Judging a monitor's log again. Its analyser lived through a whole run, and so must ours."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import isnan
from typing import NamedTuple, TypeVar

from lidwatch.analysis.alerts import Alert, Episode
from lidwatch.analysis.analyser import TICK_S
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.analysis.signals import Profile, ProfileSegment
from lidwatch.analysis.vehicle import Vehicle
from lidwatch.observation import Observations
from lidwatch.settings import Settings
from lidwatch.store.result import StoredResult
from lidwatch.store.tables import read_vehicle

AnyResult = TypeVar("AnyResult", bound=StoredResult)
_INCOMPLETE = (
    "Earlier folders of the monitor's run were not beside this one, so its alerts were worked out "
    "without all that the monitor had learnt."
)


class Replayed(NamedTuple):
    """What the online analyser made of one folder, in that folder's own times."""

    alerts: list[Alert]
    episodes: list[Episode]
    """One that goes on from the folder before starts at 0."""
    profile: list[ProfileSegment]
    notes: tuple[str, ...] = ()


def runs_of(results: Iterable[AnyResult]) -> list[list[AnyResult]]:
    """The folders of each start of a monitor, in order, and a copy of one only once."""
    runs = defaultdict[object, dict[float, AnyResult]](dict)
    for result in results:
        facts = result.summary.input
        runs[facts.run_id or result.folder].setdefault(facts.run_time_s, result)
    return [[run[time_s] for time_s in sorted(run)] for run in runs.values()]


def replay_run(
    run: Sequence[StoredResult], settings: Settings, profile: Profile | None = None
) -> Iterator[Replayed]:
    """Each folder's alerts. With the whole run and its settings, they are those that sounded."""
    given = (result.summary.given_profile for result in run)
    profile, source = profile or next(filter(None, given), None), run[0].observations.source
    start_s = run[0].summary.input.run_time_s // TICK_S * TICK_S
    analyser = OnlineAnalyser(settings, source, profile, start_s)
    standing, notes, reached_s = dict[int, Episode](), tuple[str, ...](), 0.0
    for result in run:
        zero_s, analyser.vehicle = result.summary.input.run_time_s, Vehicle()
        alerts, episodes, first_segment = list[Alert](), dict(standing), analyser.segment_count
        notes = (_INCOMPLETE,) if zero_s - reached_s > TICK_S else notes
        reached_s = zero_s + result.summary.totals.duration_s
        changes = [own._replace(time_s=own.time_s + zero_s) for own in read_vehicle(result.folder)]
        for update in analyser.follow(_in_run_time(result, zero_s), changes):
            alerts += update.alerts
            episodes |= {episode.episode: episode for episode in update.episodes}
        standing = {number: own for number, own in episodes.items() if isnan(own.end_s)}

        def own_s(run_time_s: float, zero_s: float = zero_s) -> float:
            return max(run_time_s - zero_s, 0.0)

        segments = analyser.drivers.offline_segments()[0][max(first_segment - 1, 0) :]
        yield Replayed(
            [alert._replace(time_s=own_s(alert.time_s)) for alert in alerts],
            [
                episode._replace(start_s=own_s(episode.start_s), end_s=own_s(episode.end_s))
                for episode in episodes.values()
                if not episode.end_s <= zero_s
            ],
            [own.model_copy(update={"start_s": own_s(own.start_s)}) for own in segments],
            notes,
        )


def _in_run_time(result: StoredResult, zero_s: float) -> Iterator[Observations]:
    for block in result.observations.blocks():
        # Without the dust of the subtraction that stored them, which could cross a tick.
        block["time_s"] = (block["time_s"] + zero_s).round(9)
        yield block
