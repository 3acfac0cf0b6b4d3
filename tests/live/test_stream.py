from types import SimpleNamespace
from unittest.mock import patch

import cv2
import hypothesis
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lidwatch
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.observation import FaceObservation
from lidwatch.sources.video import VideoFile
from tests.scoring.stories import SOURCE
from tests.scoring.test_properties import eventful_drive, seeds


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
    assert (stream.push(face[121], 1.04) + stream.finish()).signals[-1].eye.value[-1] > 0.8


@hypothesis.settings(max_examples=8)
@given(seeds, st.sampled_from([0.2, 1.0]), st.sampled_from([0.6, 1.5, 5]))
def test_each_alert_comes_with_the_frame_that_causes_it(seed, microsleep_s, patience_s):
    block = eventful_drive(seed)[:1200]
    alerts = dict.fromkeys(("long_glance_s", "fault_s"), patience_s) | {
        "microsleep_s": microsleep_s
    }
    settings = lidwatch.Settings(alerts=alerts | {"short_glances_s": 2 * patience_s})
    rows, analyser = iter(block.tolist()), OnlineAnalyser(settings, SOURCE)
    tracker = SimpleNamespace(source=SOURCE, observe=lambda _: FaceObservation(*next(rows)))
    with patch("lidwatch.pipeline.stream.make_tracker", lambda _: tracker):
        stream = lidwatch.Stream(settings)
    for at, time_s in enumerate(block["time_s"].tolist()):
        said, due = (
            stream.push(np.zeros((8, 8), np.uint8), time_s),
            analyser.push(block[at : at + 1]),
        )
        assert said.alerts == due.alerts
        assert [own.episode for own in said.episodes] == [own.episode for own in due.episodes]
