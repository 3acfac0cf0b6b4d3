"""What users stored with a released version opens, and nothing in it is lost."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import lidwatch
from lidwatch.analysis.measures.drowsiness import load_model as load_drowsiness_model
from lidwatch.evaluation.evaluate import evaluate
from lidwatch.evaluation.labels import load_labels
from lidwatch.live import finishing
from lidwatch.live.mqtt import MqttDestination
from lidwatch.live.outbox import Outbox
from lidwatch.live.webhook import WebhookDestination
from lidwatch.settings import MonitorSettings
from lidwatch.sources.video import VideoFile
from lidwatch.store import freshness
from lidwatch.study.outcomes import outcomes_of
from lidwatch.study.session.journal import read_manifest
from lidwatch.study.sessions import read_study
from lidwatch.tracking.aam.model import load_model, save_model
from lidwatch.training import train
from lidwatch.training.annotations import load_annotations

RESULTS = {
    "results/drawn": ["microsleep"],
    "results/table": ["microsleep", "sleep"],
    "shifts/drawn": ["microsleep"],
}


@pytest.fixture
def stored(tmp_path):
    """A copy, since opening may migrate."""
    return shutil.copytree(Path(__file__).with_name("0.1.0"), tmp_path / "stored")


def leaves(tree, place=()):
    if isinstance(tree, dict | list):
        for key, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(branch, (*place, key))
    elif place[-1] != "format_version":
        yield place, tree


def assert_whole(loaded, path, apart_from=()):
    """Every value of the JSON file is in `loaded`, which may have more."""
    written = dict(leaves(json.loads(path.read_bytes())))
    kept = dict(leaves(loaded.model_dump(mode="json")))
    wanted = [place for place in written if place[0] not in apart_from]
    assert {place: kept.get(place, "lost") for place in wanted} == {
        place: written[place] for place in wanted
    }


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_opens_with_every_cell(stored, name):
    result = lidwatch.Result(stored / name)
    assert_whole(result.summary, stored / name / "summary.json")
    for table in ("frames", "events", "windows", "alerts"):
        rows = rows_of(stored / name / f"{table}.csv")
        assert rows
        for written, read in zip(rows, getattr(result, table).to_dicts(), strict=True):
            assert {column: read[column] for column in written} == {
                column: type(read[column])(cell) if cell else None
                for column, cell in written.items()
            }


@pytest.mark.parametrize("name", RESULTS)
def test_every_observation_is_read_back(stored, name):
    header, _, records = (stored / name / "observations.bin").read_bytes().partition(b"\n")
    written = np.frombuffer(records, [tuple(field) for field in json.loads(header)["fields"]])
    read = np.concatenate(list(lidwatch.Result(stored / name).observations.blocks()))
    for field in written.dtype.names:
        np.testing.assert_array_equal(read[field], written[field])


@pytest.mark.parametrize(("name", "alerts"), RESULTS.items())
def test_a_result_can_be_scored_again_and_exported(stored, tmp_path, name, alerts):
    again = lidwatch.rescore(lidwatch.Result(stored / name), tmp_path / "again")
    assert again.alerts["kind"].to_list() == alerts
    lidwatch.export(lidwatch.Result(stored / name), "bids", tmp_path / "bids")
    (events,) = tmp_path.glob("bids/sub-*/beh/*_events.tsv")
    assert "long_closure" in events.read_text()


def test_a_shift_that_was_cut_off_is_finished(stored):
    folder = stored / "shifts/drawn-2"
    (alert,), frames = rows_of(folder / "alerts.csv"), rows_of(folder / "frames.csv")
    finishing.finish(folder)
    result = lidwatch.Result(folder)
    assert result.alerts["kind", "id", "utc"].rows() == [("microsleep", alert["id"], alert["utc"])]
    assert result.summary.totals.frames == len(frames)


@pytest.mark.parametrize(
    ("name", "recording", "tracker", "alerts"),
    [
        ("profile.json", "drawn.mp4", "neural", ["microsleep"]),
        ("profile-aam.json", "drawn.mp4", "aam", ["microsleep"]),
        ("profile-table.json", "table.csv", "neural", ["microsleep", "sleep"]),
    ],
)
def test_a_profile_opens_and_is_used(stored, name, recording, tracker, alerts):
    profile = lidwatch.load_profile(stored / name)
    assert_whole(profile, stored / name)
    aam = {"tracking.tracker": "aam", "tracking.model": stored / "aam.npz"}
    settings = lidwatch.load_settings(overrides=aam if tracker == "aam" else {})
    result = lidwatch.analyze(stored / recording, settings=settings, profile=profile)
    assert result.summary.given_profile is not None
    assert result.alerts["kind"].to_list() == alerts


def test_a_drowsiness_model_opens_and_scores(stored):
    path = stored / "drowsiness_model.json"
    assert_whole(load_drowsiness_model(path), path)
    settings = lidwatch.load_settings(overrides={"windows.drowsiness_model": path})
    own, shipped = (
        lidwatch.analyze(stored / "table.csv", settings=each).summary.totals.peak_drowsiness
        for each in (settings, lidwatch.Settings())
    )
    assert 0 < own != shipped


def test_an_aam_keeps_every_array(stored, tmp_path):
    save_model(load_model(stored / "aam.npz"), tmp_path / "again.npz")
    with np.load(stored / "aam.npz") as written, np.load(tmp_path / "again.npz") as kept:
        for name in set(written) - {"lidwatch_aam_format_version"}:
            np.testing.assert_array_equal(kept[name], written[name])


def test_annotations_open_and_train(stored, tmp_path):
    path = stored / "drawn.studio/drawn.annotations.json"
    annotations = load_annotations(path)
    assert_whole(annotations, path, apart_from=["video"])
    assert annotations.video.samefile(stored / "drawn.mp4")
    assert train([path], tmp_path / "model.npz").pictures == 2


def test_labels_open_and_score_a_result(stored):
    path = stored / "drawn.studio/drawn.labels.json"
    assert_whole(load_labels(path), path)
    assert load_labels(path).truth().events["blink"] == [(2.0, 2.3), (4.5, 4.8)]
    assert set(evaluate([stored / "results/drawn"], [path]).scores) == {"blink", "long_closure"}


def test_a_task_session_opens_with_every_trial(stored):
    (folder,) = (stored / "study").iterdir()
    assert_whole(read_manifest(folder), folder / "session.json")
    (session,) = read_study(stored / "study")
    logs = {log.task: log for _, log in session.logs}
    trials = {task: len(log.rows) for task, log in logs.items()}
    assert trials == {"kss": 1, "pvt": 5, "srt": 4, "stroop": 12, "gonogo": 8}
    assert outcomes_of(logs["kss"])["kss"] == 4
    assert logs["pvt"].rows["rt_ms"].to_list() == [250, 350, 450, 550, 650]
    assert next(VideoFile(*session.chunks).frames()).gray.shape == (240, 320)


def test_an_outbox_gives_every_message(stored):
    with closing(sqlite3.connect(stored / "outbox.sqlite")) as database:
        rows = database.execute("SELECT destination, body FROM message").fetchall()
    assert len(rows) == 3
    live = MonitorSettings(device="cab")
    keys = {
        "mqtt": MqttDestination("mqtt://127.0.0.1:20991", live).key,
        "webhook": WebhookDestination("http://127.0.0.1:20992/alerts", live).key,
    }
    for part, key in keys.items():  # a run with only one of them must not cost the other's
        with closing(Outbox(stored / "outbox.sqlite", [key])) as outbox:
            outbox.save()
            for message in (json.loads(body) for owner, body in rows if owner == part):
                assert outbox.first(key) == message
                outbox.remove(key, message)
            outbox.save()


def test_the_first_readers_levels_are_converted_for_todays(stored):
    own = lidwatch.analyze(stored / "drawn.mp4").summary.profile[0].profile
    result = lidwatch.analyze(stored / "drawn.mp4", profile=stored / "profile.json")
    used = result.summary.profile[0].profile
    assert used.model == own.model != result.summary.given_profile.model
    assert used.left.open == pytest.approx(own.left.open, rel=0.15)
    assert result.frames["eye_openness"].median() > 0.85


def test_a_result_of_another_reader_is_stale(stored, tmp_path, monkeypatch):
    recording, settings = stored / "drawn.mp4", lidwatch.Settings()
    lidwatch.analyze(recording, tmp_path / "now")
    assert freshness.renewal(tmp_path / "now", [recording], freshness.Request(settings)) == "kept"
    assert not lidwatch.Result(tmp_path / "now").verdict.notes
    monkeypatch.setattr(freshness, "measurement_id", lambda: "another")
    assert (
        freshness.renewal(tmp_path / "now", [recording], freshness.Request(settings)) == "analysed"
    )
    assert "stale" in lidwatch.Result(tmp_path / "now").verdict.notes[0]
    assert "stale" in lidwatch.rescore(tmp_path / "now").verdict.notes[0]


@pytest.mark.parametrize(("name", "alerts"), RESULTS.items())
def test_a_result_without_episodes_gets_them_and_says_that_it_is_stale(stored, name, alerts):
    result = lidwatch.Result(stored / name)
    assert result.episodes["kind", "cause"].rows() == [(alerts[-1], "closure")]
    assert result.summary.totals.episodes == {"closure": {alerts[-1]: 1}}
    assert result.verdict.level == "danger"
    assert "stale" in result.verdict.notes[-1]


def test_a_result_is_known_as_its_recordings_and_its_tables_are_kept(stored):
    earlier = (stored / "results/table/events.csv").read_bytes()
    (outcome,) = lidwatch.analyze_many(stored / "table.csv", stored / "results").outcomes
    assert (outcome.folder.name, outcome.status) == ("table", "analysed")
    assert (outcome.folder / "events.kept-1.csv").read_bytes() == earlier
