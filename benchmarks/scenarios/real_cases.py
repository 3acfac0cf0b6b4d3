"""The cases that need someone who really did the thing: looked down, laughed, spoke, yawned."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.datasets import DOUBTFUL_YAWNS, yawdd_clips
from benchmarks.scenarios.actors import face_points, pictures_of, talking_face_actor
from benchmarks.scenarios.effects import MOUTH, cover, unchanged
from benchmarks.scenarios.film import FPS, Film, spans
from lidwatch.observation import Gray

_BEFORE_HAND = FPS // 2


def looking_down(talking_face: Sequence[Gray]) -> Film:
    """The clip's own downward glance, made to last 2.5 s, between its two blinks."""
    film = Film(talking_face_actor(talking_face)).play(talking_face[180:225], 3)
    film.blinks += [(3, 3.3), (5.8, 6.1)]
    film.play(talking_face[225:234]).play(talking_face[234:274], 2.5).play(talking_face[274:])
    film.expect("no long closure", lambda result: not spans(result, "long_closure"))
    return film.expect("a look away", lambda result: len(spans(result, "look_away")) == 1)


def grinning(talking_face: Sequence[Gray]) -> Film:
    film = (
        Film(blinks=None)
        .play(talking_face[:40])
        .play(talking_face[40:90], 6)
        .play(talking_face[90:160])
    )
    return film.expect("no long closure", lambda result: not spans(result, "long_closure"))


def real_films(data: Path, talking_face: Sequence[Gray]) -> Iterator[tuple[str, str, Film]]:
    """Each film with its case and its person."""
    yield "2 looking down", "Talking Face", looking_down(talking_face)
    yield "3 grinning", "Talking Face", grinning(talking_face)
    for path in sorted(data.glob("talking/grid_*.mpg")):
        yield "4 talking", path.stem, Film(blinks=None).play(pictures_of(path), 6)
    for path, yawns in yawdd_clips(data).items():
        if not yawns or path.stem == DOUBTFUL_YAWNS:
            continue
        pictures = pictures_of(path)
        first, last = (round(time_s * FPS) for time_s in yawns[0])
        before, yawn, after = (
            pictures[max(0, first - 60) : first],
            pictures[first:last],
            pictures[last : last + 15],
        )
        middle = len(yawn) // 2
        yield (
            "4 wide open for 1.5 s",
            path.stem,
            Film(blinks=None).play(
                [*before[:30], *yawn[middle - 22 : middle + 23], *before[29::-1]]
            ),
        )
        opening, held, closing = (
            yawn[: middle - 15],
            yawn[middle - 15 : middle + 15],
            yawn[middle + 15 :],
        )
        film = Film(blinks=None, yawns=1).play([*before, *opening])
        film.under(cover(face_points(yawn[middle]), MOUTH, "hand", 1.2)).play(held)
        yield "5 yawn behind a hand", path.stem, film.under(unchanged).play([*closing, *after])
        film = Film(blinks=None, yawns=1).play([*before, *yawn[:_BEFORE_HAND]])
        film.under(cover(face_points(yawn[middle]), MOUTH, "hand", 1.2)).play(yawn[_BEFORE_HAND:])
        yield "5 yawn covered in half a second", path.stem, film.under(unchanged).play(after)
