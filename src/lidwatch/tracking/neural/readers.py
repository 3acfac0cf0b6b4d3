"""The project's own small networks, which judge an eye, a mouth or a face by its appearance."""

from math import exp
from pathlib import Path

import cv2
import numpy as np

from lidwatch.observation import Gray
from lidwatch.tracking.neural.network import Network

EYE_PATCH_SIZE, EYE_WIDTH_PX = (48, 32), 27.0
MOUTH_PATCH_SIZE, MOUTH_WIDTH_PX = (40, 48), 19.0
FACE_PATCH_SIZE, FACE_EYE_WIDTH_PX = (48, 48), 10.0
"""A face's patch has the point between the eyes in its middle."""
EMBEDDING_SIZE = 64
# The eye or mouth reader's first outputs, in widths of its feature: the opening, and where the
# feature lies in the patch. A logit for each of the feature's states follows.
OPENING, OFFSET_X, OFFSET_Y, FIRST_LOGIT = range(4)
# On a logarithmic scale, neither a glint on glasses nor a shadow swamps the rest of a patch.
LOG_LEVELS = (100 * np.log1p(np.arange(256) / 8)).astype(np.float32)
# Keeps the noise of a featureless patch from being stretched into features.
DEVIATION_FLOOR = 1.0


class PatchReader:
    """Reads a fixed number of patches at a time."""

    def __init__(self, model: Path, size: tuple[int, int], patches: int, outputs: int) -> None:
        self._batch = np.zeros((patches, *size[::-1], 1), np.float32)
        self._slots = [slot[..., 0] for slot in self._batch]
        self._network = Network(model, self._batch.shape)
        if self._network(self._batch)[0].size != patches * outputs:
            raise ValueError("it has other outputs")

    def read(self, *patches: Gray) -> list[list[float]]:
        """The outputs for each patch."""
        for patch, slot in zip(patches, self._slots, strict=True):
            cv2.LUT(patch, LOG_LEVELS, slot)
            mean, deviation = cv2.meanStdDev(slot)
            gain = 1 / (deviation.item() + DEVIATION_FLOOR)
            cv2.addWeighted(slot, gain, slot, 0, -gain * mean.item(), slot)
        return self._network(self._batch)[0].reshape(len(patches), -1).tolist()


def softmax(logits: list[float]) -> list[float]:
    """The probabilities of a reader's states."""
    most = max(logits)
    weights = [exp(logit - most) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]
