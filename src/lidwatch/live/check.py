"""Telling an installer whether a camera will do, and what to change."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from math import hypot, nan
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np

from lidwatch.errors import LidwatchError
from lidwatch.live.sources import Source
from lidwatch.models import weights_folder
from lidwatch.observation import FaceObservation, Gray, Observations, Sight, stack
from lidwatch.output.overlay import draw_mask
from lidwatch.output.verdict import UNSEEN_REASONS
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import TrackingSettings
from lidwatch.sources.video import Frame
from lidwatch.storage import write_atomically
from lidwatch.store.finalize import SMALL_EYE_PX
from lidwatch.tracking.neural.detector import FaceDetector, whole_frame

Grade = Literal["good", "poor", "bad"]
_SAMPLE_EVERY_S = 1.0
_FACE_EYE_WIDTHS = 2.0  # from between the eyes to the edge of the face
_CURES = {
    "no_face": "Aim the camera at the driver's face, upright, with someone in the seat.",
    "covered": "Clear the view of the wheel and hair; use infrared for sunglasses.",
    "turned_away": "Mount the camera more in front of the driver.",
    "dark": "Add an infrared lamp, or lengthen the exposure.",
    "glare": "Move the lamp away from the lens, so that glasses do not mirror it.",
    "out_of_frame": "Turn the camera until the face is in the middle.",
    "too_small": "Move the camera closer, or raise its resolution.",
    "frozen": "Restart the camera: its picture repeats.",
    "damaged": "Check the cable or the network.",
    "no_frames": "The camera dropped out: check the cable or the network.",
}


class Finding(NamedTuple):
    """One thing that was checked."""

    topic: str
    verdict: Grade
    value: float
    found: str
    advice: str = ""
    """What to change, unless the verdict is good."""


class _Sample(NamedTuple):
    """What one picture in each second shows of the light and of the other seats."""

    brightness: float
    burnt_share: float
    other_faces: int


def check_source(
    source: Source,
    settings: TrackingSettings,
    seconds: float,
    picture: Path | None = None,
) -> list[Finding]:
    """Watch for `seconds`, with someone in the seat who looks at the road."""
    if picture and (picture.suffix.lower() not in (".jpg", ".jpeg", ".png") or picture.exists()):
        raise LidwatchError(f"--picture {picture}: give a new name that ends in .jpg or .png.")
    tracker, detector = make_tracker(settings, source.video), FaceDetector(weights_folder())
    seen: list[FaceObservation] = []
    sampled: list[tuple[Gray, FaceObservation]] = []
    last: Frame | None = None
    with closing(source.arrivals(lambda: False)) as arrivals:
        for time_s, frame, _ in arrivals:
            if seen and time_s >= seen[0].time_s + seconds:
                break
            if seen and not frame:  # a camera that drops out must not pass
                seen.append(FaceObservation.unseen(time_s, Sight.NO_FRAMES, seen[-1].track_id))
            if frame:
                seen.append(face := tracker.observe(last := frame))
                is_due = not sampled or time_s - sampled[-1][1].time_s >= _SAMPLE_EVERY_S
                if is_due and face.eye_width_px > 0:
                    sampled.append((frame.gray, face))
    if last is None:
        raise LidwatchError(f"{source.name}: no picture came. Check the camera.")
    if picture:
        drawn = last.bgr()
        if fit := tracker.mask_fit():
            draw_mask(drawn, tracker.rig, fit)
        write_atomically(picture, cv2.imencode(picture.suffix, drawn)[1].tobytes(), private=True)
    block = stack(seen)
    findings = [_frame_rate(block, source.dropped_frames), _eyes_seen(block)]
    if sampled:
        samples = [_sample(gray, face, detector) for gray, face in sampled]
        findings += _of_the_face(block, samples, last.gray.shape, settings.seat)
    else:
        findings.append(_exposure(*_light(last.gray), "picture"))
    return findings


def _light(area: Gray) -> tuple[float, float]:
    """The median level and the share that is burnt out. Video's white may be as low as 235."""
    return float(np.median(area)), float(np.mean(area >= 234))


def _sample(gray: Gray, face: FaceObservation, detector: FaceDetector) -> _Sample:
    x_px, y_px, reach_px = face.face_x_px, face.face_y_px, _FACE_EYE_WIDTHS * face.eye_width_px
    rows, columns = (
        slice(max(0, round(at - reach_px)), max(1, round(at + reach_px))) for at in (y_px, x_px)
    )
    others = [
        other
        for other in detector.find_small(gray, whole_frame(gray))
        if hypot(other.x_px - x_px, other.y_px - y_px) > 2 * reach_px
    ]
    area = gray[rows, columns]
    return _Sample(*_light(area if area.size else gray), len(others))


def _judged(topic: str, value: float, found: str, good: bool, usable: bool, cure: str) -> Finding:
    verdict: Grade = "good" if good else "poor" if usable else "bad"
    return Finding(topic, verdict, value, found, "" if good else cure)


def _frame_rate(block: Observations, dropped: int) -> Finding:
    span_s = float(block["time_s"][-1] - block["time_s"][0])
    fps = (np.count_nonzero(block["sight_left"] != Sight.NO_FRAMES) - 1) / span_s if span_s else nan
    cure = (
        "This machine is not keeping up: lower the resolution, or stop other programs."
        if dropped > len(block) / 10
        else "Set the camera to 30 frames a second. Many slow down in dim light: add light."
    )
    return _judged(
        "frame rate", float(fps), f"{fps:.1f} frames a second", fps >= 24, fps >= 12, cure
    )


def _eyes_seen(block: Observations) -> Finding:
    is_seen = (block["sight_left"] == Sight.SEEN) | (block["sight_right"] == Sight.SEEN)
    # A lamp that lights every other frame loses nothing.
    is_seen[1:-1] |= is_seen[:-2] & is_seen[2:]
    share, sights = float(is_seen.mean()), Counter(block["sight_left"][~is_seen].tolist())
    reason = Sight(sights.most_common(1)[0][0]).reason if sights else ""
    found = f"in {share:.0%} of frames" + (f"; else {UNSEEN_REASONS[reason]}" if reason else "")
    return _judged("eyes seen", share, found, share >= 0.9, share >= 0.5, _CURES.get(reason, ""))


def _exposure(level: float, burnt_share: float, what: str) -> Finding:
    cure = _CURES["dark"] if level < 60 else "Shorten the exposure, or dim the lamp."
    found = f"the {what} is at {level:.0f} of 255, {burnt_share:.0%} burnt out"
    good, usable = level >= 60 and burnt_share <= 0.1, level >= 25 and burnt_share <= 0.4
    return _judged("exposure", level, found, good, usable, cure)


def _of_the_face(
    block: Observations, samples: list[_Sample], shape: tuple[int, ...], seat: str
) -> Iterator[Finding]:
    eye_px, yaw, pitch, roll, x_px, y_px = (
        float(np.nanmedian(block[name]))
        for name in ("eye_width_px", "yaw_deg", "pitch_deg", "roll_deg", "face_x_px", "face_y_px")
    )
    brightness, burnt_share, other_faces = np.median(samples, axis=0).tolist()
    roomy_px = 1.5 * SMALL_EYE_PX
    cure = f"Move the camera closer or raise its resolution, to {roomy_px:.0f} pixels or more."
    found = f"{eye_px:.0f} pixels wide"
    yield _judged("eye size", eye_px, found, eye_px >= roomy_px, eye_px >= SMALL_EYE_PX, cure)
    yield _exposure(brightness, burnt_share, "face")
    yield _angle(yaw, pitch, roll)
    height, width = shape
    margin = min(x_px, width - x_px, y_px, height - y_px) / eye_px
    found = f"the eyes are {x_px / width:.0%} across and {y_px / height:.0%} down"
    yield _judged("framing", margin, found, margin >= 2.5, margin >= 1.5, _CURES["out_of_frame"])
    side = ("left", "centre", "right")[int(np.digitize(x_px / width, (0.4, 0.6)))]
    found = (
        f"the face followed is at the {side}, {'with others' if other_faces else 'alone'} in view"
    )
    cure = f"If that is the driver, add --seat {side}; if not, name the driver's side."
    yield _judged("seat", other_faces, found, not other_faces or seat != "auto", True, cure)


def _angle(yaw_deg: float, pitch_deg: float, roll_deg: float) -> Finding:
    # From above, the upper lids hide the eyes, so there is less room that way.
    strains = {
        f"Move the camera toward the {'right' if yaw_deg > 0 else 'left'} of its picture, "
        "to where the driver looks.": abs(yaw_deg) / 30,
        "Mount the camera lower.": -pitch_deg / 15,
        "Mount the camera higher.": pitch_deg / 30,
        "Turn the camera about its lens until the face is upright.": abs(roll_deg) / 20,
    }
    cure, strain = max(strains.items(), key=lambda item: item[1])
    found = f"yaw {yaw_deg:+.0f}°, pitch {pitch_deg:+.0f}°, roll {roll_deg:+.0f}°"
    return _judged("angle", hypot(yaw_deg, pitch_deg), found, strain <= 1, strain <= 1.6, cure)
