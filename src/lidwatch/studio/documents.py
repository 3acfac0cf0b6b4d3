"""What the page is told, as JSON."""

import shlex
from base64 import b64encode

import numpy as np

from lidwatch.analysis.events import Event
from lidwatch.evaluation.labels import Label, Labels
from lidwatch.evaluation.truth import spans_by_kind
from lidwatch.mask import Action, Rig
from lidwatch.mask import equations as eq
from lidwatch.store.folder import EVENTS
from lidwatch.store.tables import read_rows
from lidwatch.studio.session import StudioSession
from lidwatch.studio.suggestions import from_usual_pose

Document = dict[str, object]
_TRACES = ("eye_openness", "mouth_openness", "yaw_deg", "pitch_deg")


def opening(session: StudioSession) -> Document:
    """The video, the mask, and the work so far."""
    workspace = session.workspace
    unlabelled = Labels(video=session.name, duration_s=session.duration_s, events=[])
    labels = workspace.labels or unlabelled
    return {
        "duration_s": session.duration_s,
        "rig": _rig(session.rig),
        "frames": workspace.annotations.frames,
        "drafts": workspace.annotations.drafts,
        "labels": labels.model_copy(update={"video": session.name}),
        "revision": workspace.labels_revision,
        "reviewed_s": workspace.labels and labels.reviewed_s(),
        "has_model": workspace.model_path.exists(),
    }


def signals(session: StudioSession) -> Document:
    """The traces as packed floats, the tracker's events, and the frames to annotate."""
    result = session.result()
    frames = from_usual_pose(result.frames)
    found = spans_by_kind(read_rows(result.folder / EVENTS, Event))
    return {
        "duration_s": session.duration_s,
        "time_s": _packed(frames["time_s"].to_numpy().astype("<f8")),
        "traces": {name: _packed(frames[name].to_numpy().astype("<f4")) for name in _TRACES},
        "tracker": session.settings.tracking.tracker,
        "events": [
            Label(kind=kind, start_s=max(start_s, 0), end_s=end_s, status="undecided")
            for kind, spans in found.items()
            for start_s, end_s in spans
        ],
        "suggestions": session.suggestions,
        "notes": result.summary.notes,
    }


def pictures(session: StudioSession, second: int) -> list[Document]:
    """One second's frames."""
    return [
        own._asdict() | {"jpeg": _packed(own.jpeg)} for own in session.frame_cache.second(second)
    ]


def commands(session: StudioSession) -> dict[str, str]:
    """What to run next, to use the model and the labels."""
    workspace, fps = session.workspace, session.settings.input.fps
    analyze = ["analyze", session.path, "--tracker", "aam", "--model", workspace.model_path]
    analyze += [*(("--fps", f"{fps:g}") if fps else ()), "--out", "results"]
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


def _packed(content: np.ndarray | bytes) -> str:
    return b64encode(bytes(content)).decode()
