"""What made a recording's observations, for whoever must make them again."""

import platform

from lidwatch import __version__
from lidwatch.models.bundled import FACE_READER, MOUTH_READER, model_name
from lidwatch.observation import SignalSource


def measured_with(source: SignalSource) -> dict[str, str]:
    """The versions of the programs, and the names of the networks or columns."""
    known = {"lidwatch": __version__, **source._asdict()}
    if source.tracker == "table":
        return known
    import ai_edge_litert
    import av
    import cv2
    import numpy as np

    from lidwatch.models.store import MEDIAPIPE

    return known | {
        "mouth_reader": model_name(MOUTH_READER),
        "face_reader": model_name(FACE_READER),
        "mediapipe_weights": MEDIAPIPE.file_name.split("-")[1],
        "litert": ai_edge_litert.__version__,
        "pyav": av.__version__,
        "ffmpeg": av.ffmpeg_version_info,
        "opencv": cv2.__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }
