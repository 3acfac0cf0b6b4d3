"""The tracker that the settings ask for."""

from dataclasses import replace

import cv2

from lidwatch.errors import LidwatchError
from lidwatch.mask import load_rig
from lidwatch.models.bundled import enrolled_name, model_name
from lidwatch.observation import FaceObservation
from lidwatch.settings import TrackingSettings
from lidwatch.sources.video import Frame, Video
from lidwatch.tracking import Tracker

_ENROLMENT_SHARE, _MIN_ENROLMENT_S, _MAX_ENROLMENT_S = 1 / 8, 45.0, 120.0


def make_tracker(settings: TrackingSettings, video: Video | None = None) -> Tracker:
    """A fresh tracker. One that must first learn the face does so from `video`, if there is one."""
    cv2.setNumThreads(1)  # the patches are so small that threads only burn processor time
    if settings.tracker == "neural":
        from lidwatch.tracking.neural.tracker import NeuralTracker

        return NeuralTracker(settings)
    from lidwatch.tracking.aam.model import load_model
    from lidwatch.tracking.aam.tracker import AamTracker

    if settings.model is None:
        return _enrolled(settings, video)
    model = load_model(settings.model)
    return AamTracker(model, model_name(settings.model), settings.seat)


def observe_in_part(tracker: Tracker, start_s: float, frame: Frame) -> FaceObservation:
    """Key frames lie on a grid, which begins with the part, as it would if that were cut out."""
    if not start_s:
        return tracker.observe(frame)
    seen = tracker.observe(replace(frame, time_s=round(frame.time_s - start_s, 9)))
    return seen._replace(time_s=frame.time_s)


def _enrolled(settings: TrackingSettings, video: Video | None) -> Tracker:
    if video is None:
        raise LidwatchError(
            "The AAM tracker needs a model to follow a live source. Record the driver, run "
            "`lidwatch train CLIP --out MODEL.npz`, and give that file with --model."
        )
    from lidwatch.tracking.aam.tracker import AamTracker
    from lidwatch.training.building import build_model
    from lidwatch.training.enrolment import label_video
    from lidwatch.training.variety import what_is_lacking

    rig = load_rig(settings.mask)
    watch_s = _ENROLMENT_SHARE * video.facts.stated_length_s
    watch_s = min(max(watch_s, _MIN_ENROLMENT_S), _MAX_ENROLMENT_S)
    if not (examples := label_video(video, settings, rig, watch_s)):
        raise LidwatchError(
            "No face was found to enrol the AAM tracker on. Check that the camera shows the "
            "driver, upright, or give --model from `lidwatch train`."
        )
    tracker = AamTracker(build_model(rig, examples), enrolled_name(), settings.seat)
    tracker.notes.append(
        f"No model was given, so the AAM enrolled itself on {len(examples)} frames of this video, "
        "which the neural tracker labelled. `lidwatch train` saves a model for reuse."
    )
    tracker.notes += what_is_lacking(examples)
    return tracker
