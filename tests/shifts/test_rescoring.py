"""A made-up shift goes through the monitor's own loop and recorder, and is scored again."""

import shutil
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import lidwatch
from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.vehicle import Vehicle
from lidwatch.live import finishing, monitor
from lidwatch.live.recording import ResultRecorder
from lidwatch.live.workers import Problems
from lidwatch.observation import FaceObservation
from lidwatch.pipeline.shifts import replay_run, runs_of
from lidwatch.sources.camera import Arrival
from lidwatch.sources.video import Frame, VideoFacts
from lidwatch.store.tables import read_episodes, read_rows
from tests.scoring.stories import SOURCE, during, observed
from tests.shifts.test_vehicle import eyes

RANDOM = np.random.default_rng(1)
TIME_S = np.cumsum(RANDOM.uniform(0.06, 0.1, 5000))
SLEEPS = [(40, 42), (96, 108), (165, 195), *((at_s, at_s + 0.8) for at_s in range(230, 300, 5))]
DROOP = np.where(during(TIME_S, (230, 330)), 0.45, 1)
SHIFT = observed(
    TIME_S,
    eyes(TIME_S, *SLEEPS, (385, 388)) * DROOP,
    hidden=during(TIME_S, (340, 350)),
    yaw_deg=40.0 * during(TIME_S, (203, 208), (360, 365)),
)


def vehicle_at(time_s):
    if 160 <= time_s < 199:
        return Vehicle(0, False, driver="=Ada")
    return Vehicle() if 290 <= time_s < 310 else Vehicle(50 + time_s // 7, True, 52.1, 4.3, "=Ada")


class Cab:
    name, video, dropped_frames, facts, now_s = "cab", None, 0, VideoFacts("made up"), 0.0

    def folder_name(self):
        return f"at-{self.now_s:03.0f}"

    def arrivals(self, should_stop):
        for self.now_s in TIME_S.tolist():
            frame = Frame(self.now_s, np.full((8, 8), 99, np.uint8))
            yield Arrival(self.now_s, frame, time.monotonic())


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    out, rows, cab = tmp_path_factory.mktemp("box"), iter(SHIFT.tolist()), Cab()
    tracker = SimpleNamespace(source=SOURCE, observe=lambda _: FaceObservation(*next(rows)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(monitor, "make_tracker", lambda *_: tracker)
        patch.setattr(ResultRecorder, "_finish_others", lambda _: None)
        watching = monitor.Monitor(cab, lidwatch.Settings(), None, "truck-1", Problems())
        with closing(ResultRecorder(out, watching, rollover_s=100)) as recorder:
            watching.run([recorder], lambda: False, lambda: vehicle_at(cab.now_s))
    for folder in finishing.abandoned_folders(out):
        finishing.finish(folder)
    return out


def run_in(out):
    (run,) = runs_of(map(lidwatch.Result, filter(lambda path: path.is_dir(), out.iterdir())))
    return run


def sounded(result):
    return list(read_rows(result.folder / "alerts.csv", Alert))


def rounded(rows):
    return [[f"{cell:.5f}" if isinstance(cell, float) else cell for cell in row] for row in rows]


def test_a_replay_gives_exactly_what_sounded(box):
    run = run_in(box)
    kinds = {alert.kind for result in run for alert in sounded(result)}
    assert len(run) >= 4
    assert kinds == {"microsleep", "sleep", "unresponsive", "distracted", "drowsy", "fault"}
    for result, replayed in zip(run, replay_run(run, lidwatch.Settings()), strict=True):
        assert rounded(replayed.alerts) == rounded(sounded(result))
        assert rounded(replayed.episodes) == rounded(read_episodes(result.folder))


def test_the_vehicle_is_on_each_episode_and_parked_time_in_the_totals(box):
    first, second, *_ = run_in(box)
    columns = ("speed_kmh", "ignition", "latitude_deg", "longitude_deg", "driver")
    assert first.episodes[columns].row(0) == (55, 1, 52.1, 4.3, "=Ada")
    assert "'=Ada" in (first.folder / "episodes.csv").read_text()
    assert second.summary.totals.parked_s == pytest.approx(39, abs=0.1)
    assert second.summary.totals.longest_closure_s < 9
    assert second.summary.input.device == "truck-1"


def test_a_run_that_was_killed_replays_as_far_as_it_was_logged(box, tmp_path):
    out = shutil.copytree(box, tmp_path / "box")
    *_, last = (own for own in run_in(out) if sounded(own))
    for later in run_in(out)[[own.folder for own in run_in(out)].index(last.folder) + 1 :]:
        shutil.rmtree(later.folder)
    (last.folder / "summary.json").unlink()
    log = last.folder / "observations.bin"
    log.write_bytes(log.read_bytes()[:-1234] + bytes(500))
    finishing.finish(last.folder)
    *_, replayed = replay_run(run_in(out), lidwatch.Settings())
    assert rounded(replayed.alerts) == rounded(sounded(last))


def test_rescoring_changes_only_what_the_new_setting_does(box, tmp_path):
    run = run_in(box)
    changed = lidwatch.load_settings(overrides={"alerts.fault_s": 7})
    batch = lidwatch.rescore_many(box, tmp_path, settings=changed, report=False)
    alone = lidwatch.rescore(run[3], settings=changed)
    for before, after in [*zip(run, run_in(tmp_path), strict=True), (run[3], alone)]:
        old, new = (
            [own for own in sounded(result) if own.kind != "fault"] for result in (before, after)
        )
        assert rounded(new) == rounded(old)
    assert not batch.failures
    assert "Earlier folders" not in str(alone.verdict.notes)
    fault_s = [own.alerts.filter(kind="fault")["time_s"][0] for own in (run[3], alone)]
    assert fault_s[1] - fault_s[0] == pytest.approx(2, abs=0.1)


def test_one_folder_without_its_run_keeps_what_sounded(box, tmp_path):
    lone = lidwatch.Result(shutil.copytree(run_in(box)[1].folder, tmp_path / "lone"))
    again = lidwatch.rescore(lone)
    assert sounded(again) == sounded(lone)
    assert again.summary.totals == lone.summary.totals
    changed = lidwatch.load_settings(overrides={"alerts.fault_s": 7})
    assert "Earlier folders" in str(lidwatch.rescore(lone, settings=changed).verdict.notes)


def test_an_export_tells_neither_where_nor_who(box, tmp_path):
    written = lidwatch.export(run_in(box)[0], "parquet", tmp_path)
    episodes = pl.read_parquet(next(path for path in written if "episodes" in path.name))
    assert episodes["speed_kmh"][0] == 55
    assert not {"latitude_deg", "longitude_deg", "driver"} & set(episodes.columns)
