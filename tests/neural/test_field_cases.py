"""The benchmark's staged cases, played by the one actor whom any machine can fetch."""

import subprocess

import cv2
import pytest

import lidwatch
from benchmarks.scenarios.actors import Actor, talking_face_actor
from benchmarks.scenarios.cases import (
    CASES,
    sleeping_passenger,
)
from benchmarks.scenarios.effects import levels, placed, side_light
from benchmarks.scenarios.film import Film, alert_times_s, during
from benchmarks.scenarios.real_cases import grinning, looking_down
from lidwatch.settings import load_settings
from tests.support import program


@pytest.fixture(scope="module")
def actor(face):
    return talking_face_actor(face)


@pytest.fixture
def analyse(tmp_path):
    return lambda film, **options: lidwatch.analyze(film.write(tmp_path / "film.mp4"), **options)


@pytest.mark.parametrize("case", CASES)
def test_staged_case(case, actor, analyse):
    film = CASES[case](actor)
    assert film.faults(analyse(film)) == []


@pytest.mark.parametrize("stage", [looking_down, grinning])
def test_real_expression(stage, face, analyse):
    film = stage(face)
    assert film.faults(analyse(film)) == []


@pytest.mark.parametrize("crf", [18, 28, 32])
def test_a_sleep_is_heard_however_the_video_is_compressed(crf, sleep_clip, tmp_path):
    options = f"-v error -i {sleep_clip} -crf {crf} -preset veryfast".split()
    subprocess.run([program("ffmpeg"), *options, tmp_path / "again.mp4"], check=True)
    assert lidwatch.analyze(tmp_path / "again.mp4").alerts["kind"].to_list() == [
        "microsleep",
        "sleep",
    ]


def test_street_lights_do_not_change_the_driver(actor, analyse):
    film = Film(actor, blinks=None).awake(3)
    for _ in range(2):
        film.under(levels(0, 16)).awake(0.5).under(side_light(actor.points)).awake(4)
        film.under(levels(0.3, 10)).awake(4)
    assert len(analyse(film).summary.profile) == 1


def test_the_track_stays_off_a_sleeping_passenger_unless_the_seat_is_set(actor, analyse):
    film = sleeping_passenger(actor, actor)
    assert film.faults(analyse(film)) == []
    result = analyse(film, settings=load_settings(overrides={"tracking.seat": "right"}))
    assert alert_times_s(result, "microsleep") == [pytest.approx(1, abs=0.1)]


def test_glasses_put_on_are_noticed_and_other_light_is_not(actor, analyse):
    def glasses(gray):
        gray = gray.copy()
        for eye in ([33, 133], [362, 263]):
            middle = actor.points[eye].mean(axis=0).astype(int).tolist()
            cv2.ellipse(gray, middle, (21, 15), -10, 0, 360, 30, 4)
        return gray

    film = Film(actor).awake(4).under(levels(0.4, 10)).awake(6).under(glasses).awake(6)
    starts_s = [segment.start_s for segment in analyse(film).summary.profile]
    assert starts_s == [0, pytest.approx(13, abs=1.5)]


def test_left_is_the_persons_own_and_roll_is_clockwise(actor: Actor, analyse):
    def winking(gray):
        gray, middle = gray.copy(), int(actor.points[168, 0])
        gray[:, middle:] = actor.shut[:, middle:]
        return cv2.warpAffine(gray, cv2.getRotationMatrix2D((180, 144), -20, 1), (360, 288))

    result = analyse(Film(actor).awake(2).under(winking).play(actor.open[-1:], 2))
    assert (
        during(result, "eye_left", 2.5, 4).max()
        < 0.2
        < 0.7
        < during(result, "eye_right", 2.5, 4).min()
    )
    roll_deg = (
        during(result, "roll_deg", 2.5, 4).mean() - during(result, "roll_deg", 1.5, 1.9).mean()
    )
    assert roll_deg == pytest.approx(20, abs=3)
    assert result.alerts.is_empty()


def test_a_tiny_face_is_warned_of(actor, analyse):
    result = analyse(Film(actor, placed((180, 144), 0, 0, 0.4)).awake(1))
    assert any("pixels" in note for note in result.summary.notes)


def test_a_video_with_no_face_says_so_and_reports_no_alert_driver(face, analyse):
    result = analyse(Film().play([gray[:, :70] for gray in face[:200]]))
    assert "No face was found" in result.summary.notes[0]
    assert result.frames["eye_openness"].is_null().all()
    assert result.windows["drowsiness"].is_null().all()
    assert result.alerts["kind"].to_list() == ["fault"]
