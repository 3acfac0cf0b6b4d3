"""Finding each result's labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.label_table import read_label_table
from lidwatch.evaluation.labels import LABELS_SUFFIX, load_labels
from lidwatch.evaluation.matching import Span
from lidwatch.evaluation.tags import read_tag
from lidwatch.evaluation.truth import LabelKind, Truth, name_key
from lidwatch.output.result import Result
from lidwatch.store.folder import SUMMARY

_END_SLACK_S = 1.0
_TABLES = (".csv", ".tsv", ".xlsx")
# Of one recording's files in one folder, the first is taken: a plain table may be its signal.
_SUFFIXES = (LABELS_SUFFIX, *(f".labels{suffix}" for suffix in _TABLES), ".tag", *_TABLES)


class Labelled(NamedTuple):
    """A result with its labels."""

    result: Result
    path: Path
    truth: Truth


class _Offer(NamedTuple):
    """One recording's labels, which are read only once they are known to be needed."""

    path: Path
    truth: Truth | None = None
    stated_name: str = ""

    @property
    def name(self) -> str:
        return self.stated_name or _stem(self.path)

    @property
    def is_table(self) -> bool:
        return self.path.suffix.lower() not in (".tag", ".json")

    @property
    def is_own_table(self) -> bool:
        return self.is_table and not self.stated_name


def find_results(paths: Sequence[Path]) -> list[Result]:
    """The results that `paths` are, or that lie anywhere within them."""
    folders: dict[Path, Path] = {}
    for path in paths:
        within = [
            summary.parent
            for summary in sorted(path.rglob(SUMMARY))
            if not any(part.startswith(".") for part in summary.relative_to(path).parts)
        ]
        folders |= {folder.resolve(): folder for folder in within or [path]}
    return [Result(folder) for folder in folders.values()]


def pair(results: Sequence[Result], labels: Sequence[Path]) -> tuple[list[Labelled], list[str]]:
    """The results that have labels, and notes on whatever was left without a partner."""
    offers = [
        offer
        for path in dict.fromkeys(labels)
        for offer in (_in_folder(path) if path.is_dir() else _in_file(path))
    ]
    if len(results) == len(offers) == 1 and offers[0].path in labels:
        name = offers[0].stated_name
        is_other = name and name_key(name) not in _names(results[0])
        notes = [f"The labels are of {name}, which is not the result's name."] if is_other else []
        return _read([(results[0], offers[0])]), notes
    pairs, notes = _pair_by_name(results, offers)
    return _read(pairs), notes


def _pair_by_name(
    results: Sequence[Result], offers: list[_Offer]
) -> tuple[list[tuple[Result, _Offer]], list[str]]:
    by_name: dict[str, list[_Offer]] = defaultdict(list)
    for offer in offers:
        by_name[name_key(offer.name)].append(offer)
    taken: dict[str, Result] = {}
    unlabelled = []
    for result in results:
        name = next((name for name in _names(result) if name in by_name), None)
        if name is None:
            unlabelled.append(result.folder.name)
        elif len(own := by_name[name]) > 1:
            raise LidwatchError(
                f"{result.folder}: both {own[0].path} and {own[1].path} label it. Give only one."
            )
        elif taken.setdefault(name, result) is not result:
            raise LidwatchError(
                f"{own[0].path}: it fits both {taken[name].folder} and {result.folder}. "
                "Evaluate them apart, or name the labels after the result folders."
            )
    if not taken:
        raise LidwatchError(
            f"No labels are named after {_listed(unlabelled)}. Name each file after its "
            "recording, or give one table with a column named recording."
        )
    spare = [
        offer.name
        for offer in offers
        if name_key(offer.name) not in taken and (offer.truth or not offer.is_own_table)
    ]
    notes = [f"No labels were found for: {_listed(unlabelled)}."] if unlabelled else []
    notes += [f"No result was found for the labels of: {_listed(spare)}."] if spare else []
    return [(result, by_name[name][0]) for name, result in taken.items()], notes


def _names(result: Result) -> list[str]:
    source = Path(result.summary.input.name)
    return [name_key(name) for name in (result.folder.resolve().name, source.name, source.stem)]


def _suffix(path: Path) -> str:
    return next((suffix for suffix in _SUFFIXES if path.name.lower().endswith(suffix)), "")


def _stem(path: Path) -> str:
    return path.name[: -len(_suffix(path))] if _suffix(path) else path.stem


def _in_folder(folder: Path) -> list[_Offer]:
    paths = sorted(filter(_suffix, folder.rglob("*")))
    best: dict[tuple[Path, str], Path] = {}
    for path in sorted(paths, key=lambda path: _SUFFIXES.index(_suffix(path))):
        best.setdefault((path.parent, _stem(path)), path)
    return [_Offer(path) for path in best.values()]


def _in_file(path: Path) -> Iterator[_Offer]:
    if path.suffix.lower() == ".tag":
        yield _Offer(path)
    elif path.suffix.lower() == ".json":
        labels = load_labels(path)
        yield _Offer(path, labels.truth(), labels.video)
    else:
        for name, truth in read_label_table(path).items():
            # A cell may hold a whole path, with either kind of slash.
            yield _Offer(path, truth, PureWindowsPath(name).name)


def _read(pairs: list[tuple[Result, _Offer]]) -> list[Labelled]:
    """Tables of one recording each are one set: a kind that one of them lacks did not occur."""
    truths = [_truth(offer, result) for result, offer in pairs]
    shared: dict[LabelKind, Sequence[Span]] = {
        kind: ()
        for (_, offer), truth in zip(pairs, truths, strict=True)
        if offer.is_own_table
        for kind in truth.events
    }
    labelled = []
    for (result, offer), truth in zip(pairs, truths, strict=True):
        events = {**shared, **truth.events} if offer.is_own_table else truth.events
        # No event at all says that there was no blink, unless it is the artefacts that were meant.
        events = events or ({} if truth.ignored or not offer.is_table else {"blink": ()})
        own = _within(result, offer.path, replace(truth, events=events))
        labelled.append(Labelled(result, offer.path, own))
    return labelled


def _within(result: Result, path: Path, truth: Truth) -> Truth:
    """The labels of the part that was analysed."""
    summary, totals = result.summary, result.summary.totals
    last_s = max((start_s for own in truth.events.values() for start_s, _ in own), default=0)
    if summary.settings.input.end_s is None and last_s > totals.end_s + _END_SLACK_S:
        raise LidwatchError(
            f"{path}: an event starts at {last_s:g} s, but {summary.input.name} lasts "
            f"{totals.end_s:.1f} s. Give this recording's labels, in seconds from its first frame."
        )
    return truth.within(totals.start_s, summary.settings.input.end_s or inf)


def _truth(offer: _Offer, result: Result) -> Truth:
    if offer.truth:
        return offer.truth
    if offer.path.suffix.lower() == ".tag":
        return read_tag(offer.path, result)
    first, *others = _in_file(offer.path)
    if others:
        raise LidwatchError(f"{offer.path}: it labels several recordings. Give it by its name.")
    return _truth(first, result)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
