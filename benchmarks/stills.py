"""Alarms on strangers' stills, beside the yardstick: `python -m benchmarks.stills DATA`.

Each picture is held for 1.5 s, with fresh sensor noise, before a new `lidwatch.Stream`. The people
are the test part of `tools/people.py`, whom neither the readers nor their settings have seen.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.stats import binomtest

import lidwatch
from benchmarks.timing import print_table
from benchmarks.yardstick import SHUT_ASPECT_RATIO, still_aspect_ratios
from lidwatch.observation import Gray
from tools.faces import stills
from tools.grades import eye_grades
from tools.people import part_of

FPS, HELD_S, NOISE_LEVELS = 15, 1.5, 1.5
_PLAINLY_OPEN_RATIO = 0.2
_AWAKE = {"open", "narrow"}
_ROWS = (
    "Shut eyes",
    "Shut eyes, infrared truck drivers",
    "Open eyes, a fair sample",
    "Open eyes, picked for being narrow or dark, or for an open mouth",
    "Awake infrared faces, smiling or grimacing",
    "Awake infrared truck drivers",
    "Looking down",
    "Sunglasses and other covers",
    "Plainly open: those of the fair sample with an aspect ratio over 0.2",
)


class Outcome(NamedTuple):
    has_alarm: bool
    is_unseen: bool


def rows_of(source: str, grades: set[str], labels: dict[str, str]) -> list[str]:
    """The rows that a face counts in. One that its judges disagree on counts in none."""
    if source == "kmu-fed":
        return [_ROWS[4]]
    if grades == {"shut"}:
        return [_ROWS[source == "trucks"]]
    if grades in ({"lowered"}, {"covered"}):
        return [_ROWS[6 + (grades == {"covered"})]]
    if source == "trucks":
        return [_ROWS[5]] if grades and grades <= _AWAKE else []
    if not grades <= _AWAKE:
        return []
    return [
        _ROWS[2 + (labels["chosen_as"] != "random")],
        f"Open eyes, all: {labels['race'].replace('_', ' or ')}",
    ]


def pictures(data: Path, part: str) -> Iterator[tuple[list[str], Gray]]:
    grades = eye_grades(data)
    for source in ("fairface", "trucks", "kmu-fed"):
        for person, name, gray, labels in stills(data, source):
            rows = rows_of(source, set(grades.get((source, name), ())), labels)
            if rows and part_of(person) == part:
                yield rows, gray


def held(gray: Gray, settings: lidwatch.Settings) -> Outcome:
    stream, update = lidwatch.Stream(settings), lidwatch.Update()
    noise = np.empty(gray.shape, np.int16)
    cv2.setRNGSeed(0)
    for number in range(int(HELD_S * FPS) + 1):
        picture = cv2.add(gray, cv2.randn(noise, 0, NOISE_LEVELS), dtype=cv2.CV_8U)
        update += stream.push(picture, number / FPS)
    update += stream.finish()
    alerts, openness = update.alerts, np.concatenate([own.eye.value for own in update.signals])
    return Outcome(bool(alerts), np.isnan(openness).mean() > 0.5)


def share(flags: list[bool]) -> str:
    """With its 95% Wilson interval."""
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return f"{np.mean(flags):.1%} ({100 * low:.1f} to {100 * high:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["test", "tuning"], default="test")
    parser.add_argument("--model", type=Path, help="an eye reader in place of the shipped one")
    options = parser.parse_args()
    settings = lidwatch.load_settings(overrides={"tracking.model": options.model})
    chosen, by_row = list(pictures(options.data, options.part)), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch) / f"{number}.png" for number in range(len(chosen))]
        for path, (_, gray) in zip(paths, chosen, strict=True):
            cv2.imwrite(str(path), gray)
        ratios = still_aspect_ratios(paths)
    for (rows, gray), ratio in zip(chosen, ratios, strict=True):
        outcome = (*held(gray, settings), ratio < SHUT_ASPECT_RATIO, np.isnan(ratio))
        is_plain = _ROWS[2] in rows and ratio > _PLAINLY_OPEN_RATIO
        for row in rows + [_ROWS[-1]] * bool(is_plain):
            by_row[row].append(outcome)
    print_table(
        ("Faces", "Count", "lidwatch alarms", "unseen", "Yardstick alarms", "unseen"),
        (
            (
                row,
                len(ours),
                share(ours),
                f"{np.mean(lost):.1%}",
                share(theirs),
                f"{np.mean(missed):.1%}",
            )
            for row in (*_ROWS, *sorted(by_row.keys() - set(_ROWS)))
            if by_row[row]
            for ours, lost, theirs, missed in [zip(*by_row[row], strict=True)]
        ),
    )


if __name__ == "__main__":
    main()
