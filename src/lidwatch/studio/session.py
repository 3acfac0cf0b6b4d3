"""One video, open in the studio."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.mask import load_rig
from lidwatch.output.result import Result
from lidwatch.pipeline.analysis import Progress, analyze
from lidwatch.pipeline.recordings import display_name
from lidwatch.pipeline.videos import open_footage
from lidwatch.settings import Settings
from lidwatch.sources.video import Video
from lidwatch.studio.background import BackgroundWork
from lidwatch.studio.frame_cache import FrameCache
from lidwatch.studio.prefit import Prefitter
from lidwatch.studio.preview import Preview
from lidwatch.studio.proposals import Proposals, proposals_of
from lidwatch.studio.suggestions import Suggestion, suggest
from lidwatch.studio.workspace import Workspace, open_workspace
from lidwatch.training import train


class StudioSession:
    """Frames can be annotated at once; the signals follow when `analysis` is done."""

    def __init__(self, path: Path, video: Video, settings: Settings, workspace: Workspace) -> None:
        self.path, self.name, self.settings = path, display_name(path), settings
        self.workspace, self._video = workspace, video
        self.rig = load_rig(settings.tracking.mask)
        self.frame_cache = FrameCache(video, path)
        self.prefitter = Prefitter(self.rig, settings.tracking)
        end_s = video.facts.stated_end_s or max(frame.time_s for frame in video.frames())
        self.span_s = (video.facts.start_s, end_s)
        self.label_file = workspace.label_file(self.name, end_s)
        self.analysis, self.training = BackgroundWork(self._analyse), BackgroundWork(self._train)
        self.suggestions: list[Suggestion] = []
        self._proposals: Proposals | None = None
        self._result: Result | None = None
        self._preview: Preview | None = None

    def result(self) -> Result:
        """The analysis of the whole video."""
        if self._result is None:
            raise LidwatchError("The video has not been analysed yet. Wait for that.")
        return self._result

    def proposals(self) -> Proposals | None:
        """The events of that analysis, once it is done."""
        return self._proposals

    def preview(self) -> Preview:
        """The latest model, ready to track."""
        model = self.workspace.model_path
        if not model.exists():
            raise LidwatchError("There is no model yet. Save some frames, then train.")
        if self._preview is None:
            self._preview = Preview(self._video, self.rig, self.settings.tracking, model)
        return self._preview

    def _analyse(self, progress: Progress) -> None:
        folder = self.workspace.result_folder
        result = analyze(self.path, folder, settings=self.settings, report=False, progress=progress)
        self.span_s = (result.summary.totals.start_s, result.summary.totals.end_s)
        self.suggestions, self._proposals = suggest(result), proposals_of(result)
        self._result = result

    def _train(self, progress: Progress) -> list[str]:
        annotations, model = self.workspace.annotations_path, self.workspace.model_path
        lacks: list[str] = []
        train([annotations], model, self.settings, progress, lacks.append)
        self._preview = None
        return lacks


@contextmanager
def open_session(
    path: Path, settings: Settings, folder: Path | None = None
) -> Iterator[StudioSession]:
    """Open a video, with its work in `folder`, and start to analyse it."""
    if not path.exists():
        raise LidwatchError(f"{path}: no such file or folder. Check the path.")
    video = open_footage([path], settings)
    if video.facts.stream_count > 1:  # the work must stay with the stream that was chosen for it
        chosen = settings.input.model_copy(update={"stream": video.facts.stream})
        settings = settings.model_copy(update={"input": chosen})
    # What cannot be read must leave no folder behind.
    next(video.frames())
    load_rig(settings.tracking.mask)
    with open_workspace(path, settings, folder) as workspace:
        session = StudioSession(path, video, settings, workspace)
        session.analysis.start()
        try:
            yield session
        finally:
            session.analysis.stop()
            session.training.stop()
