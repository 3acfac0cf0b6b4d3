"""The analyser that gives the alerts, as in the cab: it never sees the future."""

from math import ceil, floor, inf

import numpy as np
from numpy.typing import NDArray

from lidwatch.analysis.alerts import AlertPolicy
from lidwatch.analysis.analyser import TICK_S, Analyser, Update
from lidwatch.analysis.corrections import Corrections
from lidwatch.analysis.drivers import Drivers
from lidwatch.analysis.events import Findings
from lidwatch.analysis.signals import Profile
from lidwatch.observation import Observations, SignalSource
from lidwatch.settings import Settings

# A segment's first ticks come sooner, so that its levels are right within a second.
_FIRST_TICKS_S = (0.2, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 10, 12, 14, 17)
_DROWSY_WINDOW_S = 60
_TRACKS_PER_DRIVER = 2**32


class OnlineAnalyser(Analyser):
    """Learns each driver as the observations come. Files, cameras and `Stream` all feed it."""

    def __init__(
        self,
        settings: Settings,
        source: SignalSource,
        profile: Profile | None = None,
        start_s: float = 0.0,
        corrections: Corrections | None = None,
    ) -> None:
        super().__init__(settings, start_s, corrections=corrections)
        self.drivers = Drivers(source, settings.events, profile)
        self.policy = AlertPolicy(settings)
        self._unlearnt: list[tuple[Observations, bool]] = []
        """Each with whether the vehicle was moving."""
        self._driver_numbers: dict[str, int] = {}
        self._driver_number = 0
        self._baseline_to_s = start_s

    @property
    def quiet_until_s(self) -> float:
        """Observations up to this time can give no alert, so they may be pushed together."""
        return min(self._last_s + self.policy.quiet_s, self._tick_s)

    def _people_in(self, block: Observations) -> NDArray[np.integer]:
        """Another name from the vehicle is another person, even if the tracker missed that."""
        if name := self.vehicle.driver:
            self._driver_number = self._driver_numbers.setdefault(name, len(self._driver_numbers))
        return block["track_id"].astype(np.int64) + self._driver_number * _TRACKS_PER_DRIVER

    def _profile_of(self, segment: int) -> Profile:
        return self.drivers.profile_of(segment)

    def _analyse(self, piece: Observations, update: Update) -> Findings:
        findings = super()._analyse(piece, update)
        self._unlearnt.append((piece, self.vehicle.is_moving(self._alert_settings)))
        knows_ahead = self.drivers.knows_ahead
        self.policy.push(findings, self.vehicle, knows_ahead, update.alerts, update.episodes)
        return findings

    def _tick(self, now_s: float, update: Update) -> None:
        self._learn()
        if round(self._tick_s - self.start_s, 6) % TICK_S == 0:
            in_seat_s = max(ceil(self._tick_s - self._segment_starts_s[-1] - 1e-6), 1)
            minute = self.window(self._tick_s, min(_DROWSY_WINDOW_S, in_seat_s))
            self.policy.judge(minute, self.vehicle, update.alerts, update.episodes)
            if round(self._tick_s - self._baseline_to_s, 6) >= _DROWSY_WINDOW_S:
                self._learn_baseline(self._tick_s)
        super()._tick(now_s, update)

    def _next_tick_s(self, now_s: float) -> float:
        early = (self._segment_starts_s[-1] + delay_s for delay_s in _FIRST_TICKS_S)
        return min(super()._next_tick_s(now_s), next((at for at in early if at >= now_s), inf))

    def _begin_segment(self, person: int, start_s: float) -> None:
        self._learn()
        self.drivers.seat(person, start_s)
        self._baseline_to_s = start_s
        super()._begin_segment(person, start_s)

    def _conclude(self, update: Update) -> None:
        self._learn()
        if self.end_s - self._baseline_to_s >= _DROWSY_WINDOW_S / 2:
            self._learn_baseline(self.end_s)
        super()._conclude(update)

    def _learn(self) -> None:
        if self._unlearnt:
            pieces, are_moving = zip(*self._unlearnt, strict=True)
            is_moving = np.repeat(are_moving, list(map(len, pieces)))
            self.drivers.learn(np.concatenate(pieces), is_moving)
            self._unlearnt.clear()

    def _learn_baseline(self, end_s: float) -> None:
        length_s = min(_DROWSY_WINDOW_S, floor(end_s - self._baseline_to_s + 1e-6))
        self.drivers.learn_baseline(self._aggregator.measures(end_s, length_s))
        self._baseline_to_s = end_s
