"""The analyser that writes the tables, with profiles that were estimated from the whole log."""

from collections.abc import Sequence

from lidwatch.analysis.analyser import Analyser
from lidwatch.analysis.signals import Profile, ProfileSegment
from lidwatch.settings import Settings


class OfflineAnalyser(Analyser):
    """Uses each segment's profile from its first frame. It learns nothing and gives no alerts."""

    def __init__(self, settings: Settings, segments: Sequence[ProfileSegment]) -> None:
        super().__init__(settings)
        self._segments = segments

    def _profile_of(self, segment: int) -> Profile:
        return self._segments[segment].profile
