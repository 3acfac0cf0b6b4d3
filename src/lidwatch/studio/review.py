"""Finished results, open for review. Nothing of one is read before it is asked for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from math import inf
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.labels import LABELS_SUFFIX, Labels
from lidwatch.pipeline.videos import video_of
from lidwatch.store import folder as files
from lidwatch.store.identity import digest
from lidwatch.store.naming import storable
from lidwatch.store.result import StoredResult
from lidwatch.store.summary import Summary, read_record
from lidwatch.store.swap import folder_lock
from lidwatch.studio.corrected import decisions_in
from lidwatch.studio.findings import Document
from lidwatch.studio.frame_cache import FrameCache
from lidwatch.studio.label_file import LabelFile
from lidwatch.studio.ownership import picture_options
from lidwatch.studio.proposals import Proposals, proposals_of

_OPEN_VIDEOS = 4
_CURE = "Move it out of the result's folder."


class ReviewedResult:
    """One result, with its labels in its own folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        summary = StoredResult(self.folder).summary
        self.key, corrected_by = self._key_of(summary), summary.study.labels
        blank = Labels(
            video=summary.input.name,
            content_id=summary.input.content_id,
            content_sample=summary.input.content_sample,
            made_with=_options(summary),
            duration_s=summary.totals.end_s,
            watched_s=None,
            events=decisions_in(corrected_by, self.proposals()) if corrected_by else [],
        )
        path = self.folder / f"{self.folder.name}{LABELS_SUFFIX}"
        # Reading a study's undecided events back would take longer than all the rest.
        self.label_file = LabelFile(path, blank, self._locked, _CURE, stores_proposals=False)
        self._take_over_labels()

    @property
    def frame_cache(self) -> FrameCache:
        """Its pictures. The error says why there are none."""
        return _frame_cache(self)

    def result(self) -> StoredResult:
        """It is not kept, as a study's tables would fill the memory."""
        result = StoredResult(self.folder)
        self._check_is_same(result.summary)
        return result

    def proposals(self) -> Proposals:
        """The events that were found."""
        return proposals_of(self.result())

    def tally(self) -> Document:
        """For each kind, the events decided and waiting, and the least confidence of those."""
        labels = self.label_file.read()
        events = self.proposals().waiting_in(labels)
        decided = Counter[str](own.kind for own in labels.with_status("confirmed", "rejected"))
        waiting = Counter[str](own.kind for own in events)
        least: dict[str, float] = {}
        for kind, _, _, confidence in events:
            if confidence is not None and confidence < least.get(kind, inf):
                least[kind] = confidence
        return {
            kind: {"decided": decided[kind], "waiting": waiting[kind], "least": least.get(kind)}
            for kind in decided + waiting
        }

    def _take_over_labels(self) -> None:
        """Labels keep the folder's old name when that is renamed."""
        path = self.label_file.path
        if path.exists():
            return
        others = [own for own in self.folder.glob(f"*{LABELS_SUFFIX}") if own.name[0] != "."]
        if len(others) > 1:
            raise LidwatchError(f"{self.folder}: it has several label files. Name one {path.name}.")
        if others:
            with self._locked(), suppress(FileNotFoundError):  # another review was quicker
                LabelFile(others[0], self.label_file.blank, self._locked, _CURE).read()
                others[0].rename(path)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with folder_lock(self.folder):
            self._check_is_same(read_record(self.folder / files.SUMMARY, Summary))
            yield

    def _check_is_same(self, summary: Summary) -> None:
        if self._key_of(summary) != self.key:
            raise LidwatchError(
                f"{self.folder}: it holds another result now. Start the review again."
            )

    def _key_of(self, summary: Summary) -> str:
        facts = summary.input
        recording = facts.content_id or facts.content_sample
        return digest(self.folder, recording, _options(summary))


class Review:
    """The results that `paths` are or hold. One that cannot be read is listed with the cause."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths: list[Path] = []
        """Those that hold a result."""
        self._listed: dict[Path, ReviewedResult | str] = {}
        for path in paths:
            try:
                folders = _results_in(path)
            except LidwatchError as error:
                self._listed[path] = str(error)
                continue
            self.paths.append(path)
            self._listed |= {folder.resolve(): _opened(folder) for folder in folders}
        self.results = {own.key: own for own in self._listed.values() if not isinstance(own, str)}
        self.problems = [own for own in self._listed.values() if isinstance(own, str)]
        if not self.results:
            raise LidwatchError(self.problems[0])

    def overview(self) -> list[Document]:
        """Each result with its progress, or with what is wrong."""
        names = Counter(folder.name for folder in self._listed)
        rows = []
        for folder, result in self._listed.items():
            name = folder.name if names[folder.name] == 1 else f"{folder.parent.name}/{folder.name}"
            rows.append({"name": storable(name), **_progress(result)})
        return rows


def _options(summary: Summary) -> dict[str, str]:
    """With the stream that was read, even if none was asked for."""
    read = summary.settings.input.model_copy(update={"stream": summary.input.stream})
    return picture_options(read)


def _results_in(path: Path) -> list[Path]:
    """Also those that have lost their observations, which a review can do without."""
    if (path / files.SUMMARY).is_file():
        return [path]
    within = [own.parent for own in path.glob(f"[!.]*/{files.SUMMARY}")]
    found = files.results_in(path) if within else files.find_results([path])
    return sorted({*within, *found})


def _opened(folder: Path) -> ReviewedResult | str:
    try:
        return ReviewedResult(folder)
    except (LidwatchError, OSError) as error:
        return str(error)


def _progress(result: ReviewedResult | str) -> Document:
    if isinstance(result, str):
        return {"problem": storable(result), "tally": {}}
    try:
        return {"key": result.key, "tally": result.tally()}
    except (LidwatchError, OSError) as error:
        return _progress(str(error))


@lru_cache(_OPEN_VIDEOS)
def _frame_cache(reviewed: ReviewedResult) -> FrameCache:
    if (reviewed.folder / files.MONITOR_RECORD).exists():
        raise LidwatchError("This is a monitor's record, which keeps no video of the whole shift.")
    summary = reviewed.result().summary
    return FrameCache(video_of(summary), Path(summary.input.path or ""))
