"""The folder that holds one video's studio work. Every change is on disk before it is answered."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.labels import LABELS_SUFFIX, Labels
from lidwatch.settings import Settings
from lidwatch.store.identity import RecordingId, digest, identify
from lidwatch.store.result import StoredResult
from lidwatch.studio.changes import FrameChange, FrameWork
from lidwatch.studio.label_file import LabelFile
from lidwatch.studio.ownership import check_options, check_recording, picture_options
from lidwatch.training.annotations import (
    ANNOTATIONS_SUFFIX,
    Annotations,
    FrameAnnotation,
    load_annotations,
    save_annotations,
)

_CURE = "Give --out another folder to start anew."


class Workspace:
    """The annotations, the labels, the model and the signals of `video`."""

    def __init__(self, folder: Path, video: Path, settings: Settings) -> None:
        self.folder = folder
        self.annotations_path = folder / f"{_stem(video)}{ANNOTATIONS_SUFFIX}"
        self.labels_path = folder / f"{_stem(video)}{LABELS_SUFFIX}"
        self.model_path = folder / f"{_stem(video)}.npz"
        self.result_folder = folder / f"{_stem(video)}.signals"
        self._recording, self._lock = identify(video), threading.Lock()
        self.annotations = self._resumed(video, settings)
        self.key = digest(
            self.annotations_path.resolve(), self._recording, _options(self.annotations)
        )
        """Changes with the folder, the video and the pictures that are taken from it."""
        self.label_file(video.name, 0).read()
        # This names the folder's video, and shows at once if the folder cannot be written.
        save_annotations(self.annotations, self.annotations_path)

    def label_file(self, name: str, duration_s: float) -> LabelFile:
        """The labels. Only this studio's own tabs can change them."""
        blank = Labels(
            video=name,
            **self._recording._asdict(),
            made_with=picture_options(self.annotations),
            duration_s=duration_s,
            watched_s=None,
            events=[],
        )
        return LabelFile(self.labels_path, blank, lambda: self._lock, _CURE)

    def change_frame(self, change: FrameChange) -> Annotations:
        """Make one change, and give the annotations as they are then on disk."""
        with self._lock:
            frames, drafts = (
                {frame.time_s: frame for frame in own}
                for own in (self.annotations.frames, self.annotations.drafts)
            )
            time_s, after = change.time_s, change.after
            change.check_against(FrameWork(saved=frames.get(time_s), draft=drafts.get(time_s)))
            update = {
                "frames": _in_order(frames | {time_s: after.saved}),
                "drafts": _in_order(drafts | {time_s: after.draft}),
            }
            changed = self.annotations.model_copy(update=update)
            save_annotations(changed, self.annotations_path)
            self.annotations = changed
            return changed

    def _resumed(self, video: Path, settings: Settings) -> Annotations:
        path, mask, pictures = self.annotations_path, settings.tracking.mask, settings.input
        fresh = Annotations(
            video=video.resolve(),
            content_id=self._recording.content_id,
            fps=pictures.fps,
            stream=pictures.stream or 0,
            rotate_deg=pictures.rotate_deg,
            region=pictures.region,
            mask=mask and mask.resolve(),
        )
        if not path.exists():
            return fresh
        stored = load_annotations(path)
        if stored.video.exists() and not stored.video.samefile(video):
            raise LidwatchError(f"{path}: it belongs to {stored.video}. Give --out another folder.")
        has_frames = stored.frames or stored.drafts
        if has_frames or self.labels_path.exists():
            # Work from 0.1.0 is known only by the signals that were made along with it.
            owner = RecordingId(stored.content_id) if stored.content_id else self._signals_owner()
            check_recording(self.folder, owner, self._recording, _CURE)
            options = _options if has_frames else picture_options
            cure = "Do the same, or give another --out."
            check_options(self.folder, options(stored), options(fresh), cure)
        return fresh.model_copy(update={"frames": stored.frames, "drafts": stored.drafts})

    def _signals_owner(self) -> RecordingId | None:
        with suppress(LidwatchError):
            facts = StoredResult(self.result_folder).summary.input
            if facts.content_id or facts.codec != "images":
                return RecordingId(facts.content_id, facts.content_sample)
        return None


@contextmanager
def open_workspace(video: Path, settings: Settings, folder: Path | None) -> Iterator[Workspace]:
    """The work on `video`, by default in a folder beside it. No other studio may have it open."""
    folder = folder or video.resolve().with_name(f"{_stem(video)}.studio")
    lock = FileLock(folder / f".{_stem(video)}.lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise LidwatchError(f"{folder}: another studio has it open. Use that one.") from error
    except OSError as error:
        raise LidwatchError(
            f"{folder}: {error.strerror}. Give --out a folder that can be written."
        ) from error
    try:
        yield Workspace(folder, video, settings)
    finally:
        lock.release()


def _stem(video: Path) -> str:
    return video.resolve().name if video.is_dir() else video.stem


def _in_order(frames: Mapping[float, FrameAnnotation | None]) -> list[FrameAnnotation]:
    return [frame for _, frame in sorted(frames.items()) if frame]


def _options(annotations: Annotations) -> dict[str, str]:
    mask = {"--mask": str(annotations.mask)} if annotations.mask else {}
    return picture_options(annotations) | mask
