"""Each person who sat in the seat, what was learnt of them, and whose a given profile is."""

from math import log
from statistics import fmean
from typing import NamedTuple

from lidwatch.analysis.measures import Window
from lidwatch.analysis.measures.baseline import BaselineLearner
from lidwatch.analysis.signals import Profile, ProfileLearner, ProfileSegment
from lidwatch.analysis.signals.learning import LEARNING_S
from lidwatch.analysis.signals.migration import migrated
from lidwatch.observation import Flags, Observations, SignalSource
from lidwatch.settings import EventSettings

_REMEMBERED_DRIVERS = 8
_COMPARED_AFTER_S = 2.0
_ALIKE_MISFIT = 0.1  # open levels within about a tenth do not tell two people apart
_NARROWER_WEIGHT = 0.5  # tiredness narrows the eyes, and never widens them


class _Profiles(NamedTuple):
    """One person's profile as it was learnt, and as it is if the given one is theirs."""

    learnt: Profile
    as_owner: Profile


class _Driver:
    def __init__(
        self, source: SignalSource, settings: EventSettings, given: Profile | None
    ) -> None:
        self.learnt, self.baseline = ProfileLearner(source, settings), BaselineLearner()
        self.as_owner = ProfileLearner(source, settings, given) if given else self.learnt

    def overall(self) -> _Profiles:
        learnt = self.learnt.overall
        return _Profiles(learnt, learnt if self.as_owner is self.learnt else self.as_owner.overall)


class Drivers:
    """Faces are not recognised from one recording to the next, so a given profile's owner must be
    guessed. Online it is whoever's eyes fit it best, and offline whoever stayed longest."""

    def __init__(
        self, source: SignalSource, settings: EventSettings, given: Profile | None = None
    ) -> None:
        if given:
            given = migrated(given, source)
            given.check_source(source)
        self._source, self._settings, self._given = source, settings, given
        self._driver, self._track_id = _Driver(source, settings, given), 0
        self._owner_id = 0
        self._segments: list[tuple[float, int]] = []
        """Each one's start and track."""
        self._gone: dict[int, _Profiles] = {}
        self._may_return: dict[int, _Driver] = {}

    @property
    def profile(self) -> Profile:
        """The profile that the alarms use now."""
        return self._learner.profile

    @property
    def knows_ahead(self) -> bool:
        """Whether the road's direction is sure enough to warn the driver who looks elsewhere."""
        return self._learner.knows_ahead

    @property
    def is_learning(self) -> bool:
        """Whether the levels are still settling. The closure alarm works meanwhile."""
        return self._learner is self._driver.learnt and self.profile.learnt_from_s < LEARNING_S

    @property
    def count(self) -> int:
        """How many people, or pairs of glasses, have been in the seat."""
        return len(self._gone) + 1

    def profile_of(self, segment: int) -> Profile:
        """The online profile of whoever was in the seat in the segment of that index."""
        track_id = self._segments[segment][1]
        if track_id == self._track_id:
            return self.profile
        gone = self._gone[track_id]
        return gone.as_owner if track_id == self._owner_id else gone.learnt

    def offline_segments(self) -> tuple[list[ProfileSegment], list[int]]:
        """Every segment, with its person's profile from all their time in the seat so far, and
        the indices of those of the person who stayed longest."""
        people = self._gone | {self._track_id: self._driver.overall()}
        owner_id = max(people, key=lambda track_id: people[track_id].learnt.learnt_from_s)
        chosen = {track_id: own.learnt for track_id, own in people.items()}
        chosen[owner_id] = people[owner_id].as_owner
        segments = self._segments or [(0.0, self._track_id)]
        return (
            [ProfileSegment(start_s=start_s, profile=chosen[who]) for start_s, who in segments],
            [at for at, (_, who) in enumerate(segments) if who == owner_id],
        )

    def seat(self, track_id: int, start_s: float) -> None:
        """Begin a segment. A person who comes back goes on with what was learnt of them."""
        if self._segments:
            self._gone[self._track_id] = self._driver.overall()
            self._may_return[self._track_id] = self._driver
            self._gone.pop(track_id, None)
            returning = self._may_return.pop(track_id, None)
            self._driver = returning or _Driver(self._source, self._settings, self._given)
            if len(self._may_return) > _REMEMBERED_DRIVERS:
                del self._may_return[next(iter(self._may_return))]
        else:
            self._owner_id = track_id
        self._track_id = track_id
        self._segments.append((start_s, track_id))

    def learn(self, block: Observations, is_moving: Flags) -> None:
        """Take in up to about ten seconds of the present driver."""
        for learner in {self._driver.learnt, self._driver.as_owner}:
            learner.learn(block, is_moving)
        if self._given and self._gone:
            self._elect_owner(self._given)

    def learn_baseline(self, minute: Window) -> None:
        """Take in a minute's measures of the present driver."""
        if baseline := self._driver.baseline.learn(minute):
            for learner in {self._driver.learnt, self._driver.as_owner}:
                learner.set_baseline(baseline)

    @property
    def _learner(self) -> ProfileLearner:
        return self._driver.as_owner if self._track_id == self._owner_id else self._driver.learnt

    def _elect_owner(self, given: Profile) -> None:
        people = {track_id: gone.learnt for track_id, gone in self._gone.items()}
        people[self._track_id] = self._driver.learnt.profile
        misfits = {
            track_id: _misfit(learnt, given)
            for track_id, learnt in people.items()
            if learnt.learnt_from_s >= _COMPARED_AFTER_S
        }
        alike = (who for who in misfits if misfits[who] <= min(misfits.values()) + _ALIKE_MISFIT)
        self._owner_id = max(
            alike, key=lambda who: people[who].learnt_from_s, default=self._track_id
        )


def _misfit(learnt: Profile, given: Profile) -> float:
    """How far the open levels are from the given ones, as the logarithm of their ratio."""
    ratios = [
        log(own.open / wanted.open)
        for own, wanted in ((learnt.left, given.left), (learnt.right, given.right))
        if own and wanted and min(own.open, wanted.open) > 0
    ]
    return fmean([max(ratio, -_NARROWER_WEIGHT * ratio) for ratio in ratios] or [0])
