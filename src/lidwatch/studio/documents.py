"""What the studio's own page is told, as JSON."""

import shlex

import numpy as np

from lidwatch.mask import Action, Rig
from lidwatch.mask import equations as eq
from lidwatch.studio.findings import Document
from lidwatch.studio.ownership import picture_options
from lidwatch.studio.session import StudioSession


def opening(session: StudioSession) -> Document:
    """The video and the mask."""
    return {
        "span_s": session.span_s,
        "rig": _rig(session.rig),
        "has_model": session.workspace.model_path.exists(),
    }


def commands(session: StudioSession) -> dict[str, str]:
    """What to run next, to use the model and the labels."""
    workspace, options = session.workspace, picture_options(session.settings.input).items()
    analyze = ["analyze", session.path, "--tracker", "aam", "--model", workspace.model_path]
    analyze += [word for option in options if option[1] != "0" for word in option]
    analyze += ["--out", "results"]
    evaluate = ["evaluate", workspace.result_folder, "--labels", workspace.labels_path]
    return {
        str(words[0]): shlex.join(map(str, ["lidwatch", *words])).encode(errors="replace").decode()
        for words in (analyze, evaluate)
    }


def _rig(rig: Rig) -> Document:
    return {
        "mean": rig.mask.vertices.tolist(),
        "edges": rig.edges.tolist(),
        "shape_basis": rig.shape_basis.tolist(),
        "action_basis": rig.action_basis.tolist(),
        "shape_names": [unit.name for unit in rig.mask.shape_units],
        "action_names": [action.name.replace("_", " ").capitalize() for action in Action],
        "eye_corners": (eq.RIGHT_EYE_CORNERS, eq.LEFT_EYE_CORNERS),
        "measured": np.ravel(
            [
                *eq.RIGHT_LID_PAIRS,
                *eq.LEFT_LID_PAIRS,
                eq.OUTER_LIPS,
                eq.INNER_LIPS,
                eq.MOUTH_CORNERS,
            ]
        ).tolist(),
    }
