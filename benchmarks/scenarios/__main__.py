"""Field cases, beside the yardstick: `python -m benchmarks.scenarios DATA`."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import lidwatch
from benchmarks.scenarios.actors import cast
from benchmarks.scenarios.cases import CASES, TWO_ACTOR_CASES
from benchmarks.scenarios.film import Film
from benchmarks.scenarios.real_cases import real_films
from benchmarks.timing import print_table
from benchmarks.yardstick import run_yardstick
from lidwatch import demo


def films(data: Path, only: str) -> Iterator[tuple[str, str, Film]]:
    actors = cast(data)
    for actor, other in zip(actors, actors[1:] + actors[:1], strict=True):
        yield from (
            (case, actor.name, stage(actor)) for case, stage in CASES.items() if only in case
        )
        yield from (
            (case, actor.name, stage(actor, other))
            for case, stage in TWO_ACTOR_CASES.items()
            if only in case
        )
    yield from (film for film in real_films(data, demo.talking_face()) if only in film[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="only the cases whose name holds this")
    parser.add_argument("--alone", action="store_true", help="without the yardstick")
    options = parser.parse_args()
    staged, ours, theirs = [], defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for number, (case, person, film) in enumerate(films(options.data, options.only)):
            clip = film.write(Path(scratch) / f"{number}.mp4")
            faults = film.faults(lidwatch.analyze(clip))
            if faults:
                print(f"{case}, {person}: {'; '.join(faults)}", flush=True)
            ours[case].append(not faults)
            film.pictures.clear()
            staged.append((case, film, clip))
        if not options.alone:
            readings, _ = run_yardstick([clip for *_, clip in staged])
            for (case, film, _), reading in zip(staged, readings, strict=True):
                theirs[case].append(not film.yardstick_faults(reading))
    cases = sorted(ours, key=lambda case: int(case.split()[0]))
    rows = [(case, len(ours[case]), sum(ours[case]), sum(theirs[case])) for case in cases]
    total = ("All", *(sum(column) for column in list(zip(*rows, strict=True))[1:]))
    header = ("Case (staged)", "Films", "lidwatch right", "Yardstick right")[: 4 - options.alone]
    print_table(header, [row[: len(header)] for row in (*rows, total)])


main()
