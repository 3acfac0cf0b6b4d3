"""Staged stories about who is driving and whether they live, at each frame rate."""

from dataclasses import replace
from functools import cache, partial

import cv2
import pytest

import lidwatch
from benchmarks.scenarios import cases
from benchmarks.scenarios.actors import talking_face_actor
from benchmarks.scenarios.effects import placed
from benchmarks.scenarios.film import Film
from lidwatch.sources.video import VideoFile

STORIES = {
    "passenger comes first": lambda actor: cases.passenger_comes_first(actor, actor),
    "helper leaves": lambda actor: cases.helper_leaves(actor, actor),
    "photograph": cases.photograph,
    "frozen under a clock": cases.frozen_under_a_clock,
    "collapse": cases.collapse,
    "upside down": partial(cases.turned, 2),
}


@pytest.fixture(scope="module")
def stage(face):
    actor = talking_face_actor(face)
    return cache(lambda story: STORIES[story](actor))


@pytest.mark.parametrize("fps", [12, 15, 30, 60])
@pytest.mark.parametrize("story", STORIES)
def test_story(story, fps, stage, tmp_path):
    film = replace(stage(story), fps=fps)
    result = lidwatch.analyze(path := film.write(tmp_path / "film.mp4"))
    assert film.faults(result) == []
    stream = lidwatch.Stream()
    pushed = (stream.push(frame.gray, frame.time_s) for frame in VideoFile(path).frames())
    alerts = [(own.kind, round(own.time_s, 3)) for update in pushed for own in update.alerts]
    assert alerts == [
        (kind, round(at_s, 3)) for kind, at_s in result.alerts["kind", "time_s"].rows()
    ]


def test_an_experimenters_levels_are_not_saved_as_the_drivers(face, tmp_path, caplog):
    """The experimenter is the same actor in glasses, with his eyes drawn wider."""
    actor = talking_face_actor(face)

    def disguised(gray):
        gray = gray.copy()
        for eye in ([33, 133], [362, 263]):
            middle = actor.points[eye].mean(axis=0).astype(int).tolist()
            cv2.ellipse(gray, middle, (21, 15), -10, 0, 360, 30, 4)
        return placed((360, 288), 0, -40)(cv2.resize(gray, None, fx=1, fy=1.3))

    alone = lidwatch.calibrate(Film(actor).awake(14).write(tmp_path / "alone.mp4"))
    other = lidwatch.calibrate(Film(actor, disguised).awake(5).write(tmp_path / "other.mp4"))
    film = Film(actor, disguised).awake(5).under(lambda gray: gray).awake(14)
    both = lidwatch.calibrate(film.write(tmp_path / "both.mp4"))
    assert both.left.open == pytest.approx(alone.left.open, abs=0.01)
    assert both.left.open != pytest.approx(other.left.open, abs=0.02)
    assert "There were 2 people in the seat" in caplog.text
