"""The analyser that writes the tables, with profiles that were estimated from the whole log."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lidwatch.analysis.analyser import Analyser
from lidwatch.analysis.corrections import Corrections
from lidwatch.analysis.measures import Block
from lidwatch.analysis.signals import Profile, ProfileSegment
from lidwatch.observation import ROUNDING_S, Observations
from lidwatch.settings import Settings


class OfflineAnalyser(Analyser):
    """Uses each segment's profile from its first frame. It learns nothing and gives no alerts."""

    def __init__(
        self,
        settings: Settings,
        segments: Sequence[ProfileSegment],
        start_s: float = 0.0,
        blocks: Sequence[Block] = (),
        corrections: Corrections | None = None,
    ) -> None:
        super().__init__(settings, start_s, blocks, corrections)
        self._segments, self._changes_s = segments, [own.start_s for own in segments[1:]]

    def _people_in(self, block: Observations) -> NDArray[np.integer]:
        return np.asarray(np.searchsorted(self._changes_s, block["time_s"] + ROUNDING_S))

    def _profile_of(self, segment: int) -> Profile:
        start_s = self._segment_starts_s[segment] + ROUNDING_S
        return self._segments[bisect_left(self._changes_s, start_s)].profile
