"""Getting frames ready before they are needed."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from lidwatch.sources.video.frame import Frame

_AHEAD_PIXELS, _AHEAD_FRAMES = 10_000_000, 32
_HANDED_OVER = 8
Item = TypeVar("Item")


def read_ahead(frames: Iterable[Frame]) -> Iterator[Frame]:
    """The same frames, decoded in runs. A decoder and a tracker that take turns on every frame
    push each other out of the processor's caches."""
    run = list[Frame]()
    for frame in frames:
        run.append(frame)
        if len(run) >= min(_AHEAD_FRAMES, _AHEAD_PIXELS / frame.gray.size):
            yield from run
            run = []
    yield from run


def in_background(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, made a few at a time by a second thread while the last few are used."""
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(list, islice(items, _HANDED_OVER))
        while ready := coming.result():
            coming = maker.submit(list, islice(items, _HANDED_OVER))
            yield from ready
