"""Pairing found spans of time with labelled ones, one to one."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import heapify, heappop, heappush

import numpy as np
from numpy.typing import NDArray

from lidwatch.observation import Floats
from lidwatch.observation import Span as Span

_Places = NDArray[np.intp]


def match_spans(found: Sequence[Span], labelled: Sequence[Span]) -> list[tuple[int, int]]:
    """Places in `found` and `labelled` of as many overlapping pairs as can be made.

    Of equally many pairs, those with the greatest intersection over union are taken. Both ends
    belong to a span, so one frame's label can be met.
    """
    ours, theirs = _as_array(found), _as_array(labelled)
    rows, columns = _overlapping(ours, theirs)
    # Nearly every overlap is its two spans' only one, and needs no search.
    is_alone = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    pairs = list(zip(rows[is_alone].tolist(), columns[is_alone].tolist(), strict=True))
    rows, columns = rows[~is_alone], columns[~is_alone]
    if len(rows):
        bounds = np.sort(np.hstack([ours[rows], theirs[columns]]), axis=1)
        costs = 2 - (bounds[:, 2] - bounds[:, 1]) / np.maximum(bounds[:, 3] - bounds[:, 0], 1e-9)
        offers = defaultdict[int, list[tuple[int, float]]](list)
        for row, column, cost in zip(rows.tolist(), columns.tolist(), costs.tolist(), strict=True):
            offers[row].append((column, cost))
        pairs += _cheapest_pairs(offers)
    return sorted(pairs)


def _cheapest_pairs(offers: dict[int, list[tuple[int, float]]]) -> list[tuple[int, int]]:
    """The Hungarian method, by shortest augmenting paths, given each row's columns and costs."""
    # Each row may instead take a column of its own, which costs more than all real pairs.
    offers = {row: [*own, (-1 - row, 2.0 * len(offers) + 1)] for row, own in offers.items()}
    holders, prices = dict[int, tuple[int, float]](), defaultdict[int, float](float)
    # A row with many offers would be pushed on from column to column, so it comes last.
    for first, own in sorted(offers.items(), key=lambda row: len(row[1])):
        # A step is its path's length, its column, the column before, and who pays what for it.
        steps = [(cost + prices[column], column, column, first, cost) for column, cost in own]
        heapify(steps)
        reached: dict[int, tuple[float, int, int, int, float]] = {}
        while True:
            length, column, *_ = step = heappop(steps)
            if reached.setdefault(column, step) is not step:
                continue
            if column not in holders:
                break
            row, paid = holders[column]
            for other, cost in offers[row]:
                further = length + cost + prices[other] - paid - prices[column]
                heappush(steps, (further, other, column, row, cost))
        for passed, step in reached.items():
            prices[passed] += length - step[0]
        while True:
            _, _, before, row, cost = reached[column]
            holders[column], column = (row, cost), before
            if row == first:
                break
    return [(row, column) for column, (row, _) in holders.items() if column >= 0]


def apart_from(spans: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    """Those of `spans` that overlap none of `others`."""
    touched = set(_overlapping(_as_array(spans), _as_array(others))[0].tolist())
    return [span for place, span in enumerate(spans) if place not in touched]


def _as_array(spans: Sequence[Span]) -> Floats:
    return np.array(spans, np.float64).reshape(-1, 2)


def _overlapping(first: Floats, second: Floats) -> tuple[_Places, _Places]:
    """The places of every two spans that overlap: one of them starts within the other."""
    holders, starters = _starting_within(first, second, with_same_start=True)
    other_holders, other_starters = _starting_within(second, first, with_same_start=False)
    return np.append(holders, other_starters), np.append(starters, other_holders)


def _starting_within(
    outer: Floats, inner: Floats, with_same_start: bool
) -> tuple[_Places, _Places]:
    order = np.argsort(inner[:, 0], kind="stable")
    starts = inner[order, 0]
    firsts = np.searchsorted(starts, outer[:, 0], "left" if with_same_start else "right")
    counts = np.searchsorted(starts, outer[:, 1], "right") - firsts
    holders = np.repeat(np.arange(len(outer)), counts)
    within = np.arange(len(holders)) - (np.cumsum(counts) - counts)[holders]
    return holders, order[firsts[holders] + within]
