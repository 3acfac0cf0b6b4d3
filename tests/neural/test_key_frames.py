"""What the neural tracker says of the head between two runs of the mesh."""

import cv2
import numpy as np
import pytest

from lidwatch import demo
from lidwatch.observation import stack
from lidwatch.pipeline.trackers import make_tracker
from lidwatch.settings import TrackingSettings
from lidwatch.sources.video import Frame


def track(pictures, is_each_a_key_frame=False):
    tracker = make_tracker(TrackingSettings())
    frames = (
        Frame(number / demo.FPS, gray, after_break=is_each_a_key_frame)
        for number, gray in enumerate(pictures)
    )
    return stack(list(map(tracker.observe, frames)))


@pytest.mark.parametrize("angle", ["yaw_deg", "pitch_deg", "roll_deg"])
def test_the_pose_is_nearer_to_the_meshs_than_one_that_is_held(face, angle):
    seen, meshed = track(face), track(face, is_each_a_key_frame=True)[angle]
    is_key = seen["fit_age_s"] == 0
    held = seen[angle][is_key][is_key.cumsum() - 1]
    assert is_key.mean() < 0.07
    assert np.std(seen[angle] - meshed) < np.std(held - meshed)


@pytest.mark.parametrize("drop_px", [10, 25, 50])
def test_a_bump_in_the_road_turns_the_head_less_than_a_nod(face, drop_px):
    drops_px = np.interp(np.arange(60), [30, 36, 42], [0, drop_px, 0])
    seen = track(
        cv2.warpAffine(face[150], np.array([[1, 0, 0], [0, 1, down]]), demo.SIZE_PX)
        for down in drops_px
    )
    assert np.abs(seen["pitch_deg"] - seen["pitch_deg"][29]).max() < 9
