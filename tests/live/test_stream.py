import cv2
import numpy as np
import pytest

import lidwatch
from lidwatch.sources.video import VideoFile


def test_the_callers_own_frames_give_the_alerts_of_analyze(sleep_clip):
    stream, buffer, alerts = lidwatch.Stream(), np.zeros((288, 360, 3), np.uint8), []
    for frame in VideoFile(sleep_clip).frames():
        cv2.cvtColor(frame.gray, cv2.COLOR_GRAY2BGR, buffer)  # reused, as capture libraries do
        alerts += stream.push(buffer, 5000 + frame.time_s).alerts
    expected = lidwatch.analyze(sleep_clip).alerts
    assert [alert.kind for alert in alerts] == ["microsleep", "sleep"]
    assert [alert.time_s for alert in alerts] == pytest.approx(list(expected["time_s"]), abs=0.04)
    assert stream.finish().windows[0].coverage > 0.95


@pytest.mark.parametrize(
    ("picture", "time_s", "cause"),
    [
        (np.zeros((90, 90)), 2, "must be uint8"),
        (np.zeros((90, 90, 4), np.uint8), 2, "must be uint8"),
        (np.zeros((0, 90), np.uint8), 2, "must be uint8"),
        (None, 2, "no picture"),
        (np.zeros((90, 90), np.uint8), 1, "must rise"),
        (np.zeros((90, 90), np.uint8), float("nan"), "must rise"),
    ],
)
def test_a_bad_picture_or_time_is_refused_and_spoils_nothing(face, picture, time_s, cause):
    stream = lidwatch.Stream()
    stream.push(face[120], 1)
    with pytest.raises(lidwatch.LidwatchError, match=cause):
        stream.push(picture, time_s)
    assert stream.push(face[121], 1.04).signals[0].eye.value[0] > 0.8
