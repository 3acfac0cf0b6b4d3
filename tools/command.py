"""What the commands that train a reader share: their options, their faces and their output."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch

from tools.faces import Face, located_faces
from tools.people import part_of


class Training:
    """One run of such a command. The patches are the same for every `--seed`."""

    def __init__(self, description: str) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path)
        parser.add_argument("work", type=Path)
        parser.add_argument("--seed", type=int, default=0)
        options = parser.parse_args()
        self.data, self.work, self.seed = options.data, options.work, options.seed
        self.rng = np.random.default_rng(0)
        torch.manual_seed(self.seed)
        torch.set_num_threads(1)
        cv2.setNumThreads(1)

    def faces(self, *sources: str) -> list[Face]:
        """The faces of these sets' people in training."""
        faces = (face for source in sources for face in located_faces(self.data, self.work, source))
        return [face for face in faces if part_of(face.person) == "training"]

    def write(self, feature: str, reader: bytes) -> None:
        target = self.work / f"{feature}_reader_{self.seed}.tflite"
        target.write_bytes(reader)
        print(f"Wrote {target}")
