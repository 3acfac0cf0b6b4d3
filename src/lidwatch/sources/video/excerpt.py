"""The part of a video between two times."""

from collections.abc import Generator
from contextlib import closing
from math import inf

from lidwatch.observation import MAX_STEP_S, ROUNDING_S
from lidwatch.sources.spans import check_starts_within
from lidwatch.sources.video.frame import Frame, Video
from lidwatch.sources.video.losses import Loss, ending


class Excerpt:
    """A video that has no frames before `start_s` or from `end_s` on, and keeps its own times."""

    def __init__(self, name: object, video: Video, start_s: float, end_s: float | None) -> None:
        self._name, self._video, self.facts = name, video, video.facts
        self.facts.start_s, self.facts.end_s = start_s, end_s
        check_starts_within(name, start_s, self.facts.stated_duration_s or inf)

    def frames(self, start_s: float = 0.0, end_s: float = inf) -> Generator[Frame, None, None]:
        """The frames from `start_s` up to but not at `end_s`, of those that the part has."""
        facts, last_s = self.facts, None
        from_s, to_s = max(start_s, facts.start_s), min(end_s, facts.end_s or inf)
        # A hair early, so that a time that was copied from a table names its frame.
        with closing(self._video.frames(max(from_s - ROUNDING_S, 0), to_s - ROUNDING_S)) as frames:
            for frame in frames:
                last_s = frame.time_s
                yield frame
        end, seen_s = ending(facts.losses), from_s if last_s is None else last_s
        if last_s is None and from_s == facts.start_s:
            check_starts_within(self._name, from_s, end.time_s if end else inf)
        if not end and to_s == facts.end_s and to_s - seen_s > MAX_STEP_S:
            facts.losses.append(Loss("hole", to_s, to_s - seen_s))

    def cheap_starts_s(self) -> list[float]:
        """Those of the whole video."""
        return self._video.cheap_starts_s()
