"""The files that a camera split one recording into, as that recording."""

from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from math import inf

from lidwatch.observation import MAX_STEP_S
from lidwatch.sources.spans import next_chunk_s
from lidwatch.sources.video.frame import Frame, Video
from lidwatch.sources.video.losses import Loss, ending

_TAIL_S = 0.5


class ChunkedVideo:
    """Chunks in order, on one clock. Of those before the part that is read, only the ends are."""

    def __init__(self, chunks: Sequence[Video]) -> None:
        self._chunks = chunks
        self._ends_s: dict[int, tuple[float, float]] = {}
        """By chunk: where its frames give out, and where the next chunk starts."""
        stated_s = [chunk.facts.stated_duration_s or inf for chunk in chunks]
        total_s = sum(map(self._next_s, range(len(chunks) - 1), stated_s)) + stated_s[-1]
        self.facts = replace(chunks[0].facts, stated_duration_s=total_s if total_s < inf else None)

    def frames(self, start_s: float = 0.0, end_s: float = inf) -> Generator[Frame, None, None]:
        """The frames from `start_s` up to but not at `end_s`, timed as in a full reading."""
        self.facts.losses, zero_s, before = [], 0.0, None
        for number, chunk in enumerate(self._chunks):
            stated_s = chunk.facts.stated_duration_s
            if chunk is self._chunks[-1]:
                self.facts.stated_duration_s = stated_s and zero_s + stated_s
                yield from self._read(chunk, zero_s, (start_s, end_s), before)
                return
            may_be_past = start_s - zero_s > (stated_s or 0)
            if not (may_be_past and start_s - zero_s >= self._ends_of(number)[0]):
                before = yield from self._read(chunk, zero_s, (start_s, end_s), before)
                if not ending(chunk.facts.losses):
                    return
                self._note_ends(number)
            last_s, next_s = self._ends_of(number)
            zero_s = round(zero_s + next_s, 9)
            if zero_s >= end_s:
                return
            if next_s - last_s > MAX_STEP_S and zero_s >= start_s:
                self.facts.losses.append(Loss("hole", zero_s, next_s - last_s))

    def cheap_starts_s(self) -> list[float]:
        """None, as a chunk's place in time is known only once those before it have been read."""
        return []

    def _read(
        self, chunk: Video, zero_s: float, span_s: tuple[float, float], before: Frame | None
    ) -> Generator[Frame, None, Frame | None]:
        """Yield a chunk's frames, and give the last. The first may continue the one `before`."""
        last = None
        try:
            with closing(chunk.frames(max(span_s[0] - zero_s, 0), span_s[1] - zero_s)) as frames:
                for frame in frames:
                    frame.time_s = round(frame.time_s + zero_s, 9)
                    if before and not last:
                        is_late = frame.time_s - before.time_s > MAX_STEP_S
                        frame.after_break = is_late or frame.gray.shape != before.gray.shape
                    self.facts.height_px, self.facts.width_px = frame.gray.shape
                    yield (last := frame)
        finally:
            end = None if chunk is self._chunks[-1] else ending(chunk.facts.losses)
            self.facts.losses += [
                loss._replace(time_s=loss.time_s + zero_s)
                for loss in chunk.facts.losses
                if loss is not end
            ]
        return last or before

    def _ends_of(self, number: int) -> tuple[float, float]:
        if number not in self._ends_s:
            chunk = self._chunks[number]
            deque(chunk.frames(max((chunk.facts.stated_duration_s or 0) - _TAIL_S, 0)), 0)
            self._note_ends(number)
        return self._ends_s[number]

    def _note_ends(self, number: int) -> None:
        facts = self._chunks[number].facts
        end = ending(facts.losses)
        assert end
        self._ends_s[number] = end.time_s, self._next_s(number, facts.lost_until_s or end.time_s)

    def _next_s(self, number: int, length_s: float) -> float:
        own, following = (chunk.facts.first_stamp_s for chunk in self._chunks[number : number + 2])
        return next_chunk_s(length_s, own, following)
