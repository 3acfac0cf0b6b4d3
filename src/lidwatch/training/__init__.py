"""Building an AAM from annotations, from images with points, or unaided from a video."""

from collections.abc import Callable, Sequence
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.mask import load_rig
from lidwatch.settings import Settings
from lidwatch.storage import check_same_kind
from lidwatch.tracking.aam.model import AamModel, load_model, save_model
from lidwatch.training.building import build_model
from lidwatch.training.example import Example
from lidwatch.training.inputs import read_examples
from lidwatch.training.variety import varied_frames, what_is_lacking

__all__ = ["train", "varied_frames"]

MAX_PICTURES = 2000


def train(
    inputs: Sequence[Path],
    out: Path,
    settings: Settings | None = None,
    progress: Callable[[float, float | None], None] | None = None,
    warn: Callable[[str], None] | None = None,
) -> AamModel:
    """Learn from all `inputs` and write the model.

    `progress` is told the steps done, of how many, and `warn` what the pictures lack.
    """
    settings, out = settings or Settings(), Path(out)
    if not inputs:
        raise LidwatchError("There is nothing to train on. Name a video, annotations or a folder.")
    check_same_kind(out, load_model, "a model")
    rig = load_rig(settings.tracking.mask)
    examples: list[Example] = []
    for done, path in enumerate(inputs, 1):
        for example in read_examples(Path(path), settings, rig):
            examples.append(example)
            if len(examples) > MAX_PICTURES:
                raise LidwatchError(
                    f"{path}: a model learns from {MAX_PICTURES} pictures at most. Give fewer."
                )
        if progress:
            progress(done, len(inputs) + 1)
    model = build_model(rig, examples)
    save_model(model, out)
    if warn:
        for sentence in what_is_lacking(examples):
            warn(sentence)
    if progress:
        progress(len(inputs) + 1, len(inputs) + 1)
    return model
