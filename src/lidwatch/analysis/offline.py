"""The analyser that writes the tables, with profiles that were estimated from the whole log."""

from collections.abc import Iterable, Iterator, Sequence

from lidwatch.analysis.analyser import Analyser, Update
from lidwatch.analysis.corrections import Corrections
from lidwatch.analysis.measures import Block
from lidwatch.analysis.signals import Profile, ProfileSegment
from lidwatch.observation import Observations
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
        self._segments = segments

    def run(self, blocks: Iterable[Observations]) -> Iterator[Update]:
        """What each block leads to, and last what the end does."""
        yield from map(self.push, blocks)
        yield self.finish()

    def _profile_of(self, segment: int) -> Profile:
        return self._segments[segment].profile
