import csv
import json
import shutil
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from benchmarks.live_rig import Subscriber, wait_for
from lidwatch import Result, Settings, demo, load_settings
from lidwatch.analysis.alerts import Episode, Vehicle
from lidwatch.demo.staging import write_clip
from lidwatch.live.clips import ClipRecorder
from lidwatch.live.monitor import Monitor
from lidwatch.live.recording import ResultRecorder
from lidwatch.live.sources import Replay
from lidwatch.live.workers import Problems
from lidwatch.sources.camera import Arrival
from lidwatch.sources.video import VideoFile
from lidwatch.store.clips import clip_of
from lidwatch.store.tables import read_episodes
from tests.live.support import Listener, replay, web_server

RELEASED = Path(__file__).parents[1] / "released/0.1.0"


@pytest.fixture(scope="module")
def two_naps(face, tmp_path_factory):
    """Staged: a sleep from about 1.1 s to 4.4 s, and a microsleep that the end cuts off."""
    numbers = demo.awake(1) + demo.closure(3.2) + demo.awake(1) + demo.closure(2.5)[:-30]
    path = tmp_path_factory.mktemp("clips") / "two.mp4"
    write_clip(path, (face[number] for number in numbers), demo.FPS)
    return path


def record(source, out, settings=None, rollover_s=3600):
    """The messages of a run with clips."""
    live = {"monitor.clips": True, "monitor.out": out}
    monitor = Monitor(source, load_settings(overrides=live, base=settings), None, "cab", Problems())
    with (
        closing(ResultRecorder(out, monitor, rollover_s)) as results,
        closing(ClipRecorder(out / "clips", 1e9, monitor)) as clips,
    ):
        monitor.run([heard := Listener(), results, clips], lambda: False)
    return heard


def test_each_episode_ends_in_a_message_on_every_link(two_naps, tmp_path, broker, capfd):
    with Subscriber(broker.port) as fleet, web_server(lambda _: 200) as (address, requests):
        links = {"mqtt": broker.address, "webhook": address, "webhook_episodes": True}
        folder = replay(two_naps, out=tmp_path, jsonl=True, **links)
        wait_for(lambda: fleet.messages(state="stopped"))
    lines = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    slept, cut_off = ends = [line for line in lines if line["type"] == "episode"]
    assert (slept["kind"], slept["ended_by"], slept["clip"]) == ("sleep", "clear", None)
    assert slept["length_s"] == pytest.approx(3.3, abs=0.25)
    assert slept["length_s"] == pytest.approx(slept["end_s"] - slept["start_s"], abs=1e-4)
    assert (cut_off["kind"], cut_off["ended_by"]) == ("microsleep", "stop")
    assert cut_off["end_s"] == lines[-1]["time_s"]
    assert set(Episode._fields) <= set(slept)
    firsts = Result(folder).alerts.filter(kind="microsleep")["id"]
    assert [end["alert_id"] for end in ends] == firsts.to_list()
    assert [each for topic, each in fleet.received if topic.endswith("/episode")] == ends
    assert [body for _, _, body, _ in requests if body["type"] == "episode"] == ends
    assert {each["format_version"] for each in lines + fleet.messages()} == {1}


def test_messages_tell_the_vehicles_state_and_a_slow_one_is_parked(nap_clip, problems):
    def heard_at(speed_kmh):
        settings = load_settings(overrides={"alerts.closure_min_kmh": 5})
        monitor = Monitor(Replay(nap_clip, None, 0), settings, None, "cab", problems)
        monitor.run([heard := Listener()], lambda: False, lambda: Vehicle(speed_kmh, True, 52.5))
        return heard

    (end,) = heard_at(60).of_type("episode")
    names = ("speed_kmh", "ignition", "latitude_deg", "longitude_deg", "driver")
    assert json.dumps([end[name] for name in names]) == "[60.0, true, 52.5, null, null]"
    assert [each["state"] for each in heard_at(2).of_type("status")][:2] == ["parked"] * 2


def test_a_webhook_gets_only_alerts_unless_it_asks_for_episodes(two_naps, tmp_path):
    answers = [503]
    with web_server(lambda _: answers[-1]) as (address, requests):

        def delivered(**options):
            requests.clear()
            replay(two_naps, outbox=tmp_path / "outbox", webhook=address, **options)
            return [body["type"] for _, _, body, status in requests if status == 200]

        assert delivered(webhook_episodes=True) == []
        answers.append(200)
        assert delivered() == ["alert"] * 6
        assert sorted(delivered(webhook_episodes=True)) == ["alert"] * 3 + ["episode"] * 4


def test_clips_are_found_across_rollovers_restarts_and_a_copy(two_naps, tmp_path, page):
    box, office = tmp_path / "box", tmp_path / "office"
    # The first run's second folder has only the tail of a sleep, and no alert.
    runs = [record(Replay(two_naps, None, 0), box, rollover_s=each) for each in (2.15, 3600)]
    shutil.copytree(box, office, copy_function=shutil.copy)
    shutil.rmtree(box)
    first, second = ([office / end["clip"] for end in run.of_type("episode")] for run in runs)
    assert sorted(first + second) == sorted((office / "clips").iterdir())
    assert "sleep" not in (office / "two-3/alerts.csv").read_text()
    found = {
        folder.name: [clip_of(folder, each.episode) for each in read_episodes(folder)]
        for folder in office.glob("two*")
    }
    assert found == {
        "two": first[:1],
        "two-2": first[:1],
        "two-3": first[:1],
        "two-4": first[1:],
        "two-5": second,
    }
    assert clip_of(office / "two", 2) is None
    first[0].unlink()
    assert clip_of(office / "two-3", 1) is None

    page.goto(second[0].as_uri())
    page.wait_for_function("document.querySelector('video').currentTime > 0.2")
    assert page.evaluate("document.querySelector('video').videoWidth") == 480


def test_a_clip_begins_before_its_episode_and_shows_an_outage(two_naps, tmp_path):
    class Unplugged(Replay):
        def arrivals(self, should_stop):
            yield from (each for each in super().arrivals(should_stop) if each.time_s < 0.9)
            yield from (Arrival(tenth / 10, None, time.monotonic()) for tenth in range(9, 160))

    settings = Settings.model_validate({"alerts": {"fault_s": 12}})
    (end,) = record(Unplugged(two_naps, None, 0), tmp_path, settings).of_type("episode")
    frames = {
        round(each.time_s, 1): each.gray for each in VideoFile(tmp_path / end["clip"]).frames()
    }
    assert np.median(frames[0][40:380]) > 60  # the driver, 13 s before the alert
    assert np.median(frames[13.5][40:380]) < 25
    assert np.median(frames[13.5][:30]) > np.median(frames[12][:30]) + 30  # the alert's banner


def test_the_shared_clips_of_0_1_0_are_matched(tmp_path):
    run = "21c7a57ff2024bcc"
    folders = {
        0: [(8, "microsleep", 0), (10, "sleep", 0), (12.5, "microsleep", 0), (30, "microsleep", 0)],
        40: [(10, "drowsy", 0), (19, "microsleep", 0)],
        60: [(1, "distracted", 0), (290, "drowsy", 1)],
    }
    numbers = iter(range(1, 99))
    for zero_s, alerts in folders.items():
        folder = shutil.copytree(RELEASED / "shifts/drawn", tmp_path / f"at-{zero_s}")
        stored = json.loads((folder / "monitor.json").read_text())
        (folder / "monitor.json").write_text(json.dumps(stored | {"run_time_s": zero_s}))
        with (folder / "alerts.csv").open("w", newline="") as file:
            rows = [(*alert, "", f"{run}-{next(numbers)}", "") for alert in alerts]
            csv.writer(file).writerows([("time_s", "kind", "repeat", "reason", "id", "utc"), *rows])
    (tmp_path / "clips").mkdir()
    one, five, six = clips = [
        tmp_path / f"clips/20270102T125112Z-{kind}-{run}-{number}.mp4"
        for kind, number in (("microsleep", 1), ("drowsy", 5), ("microsleep", 6))
    ]
    for clip in clips:
        clip.touch()
    found = [
        [clip_of(folder, each.episode) for each in read_episodes(folder)]
        for folder in sorted(tmp_path.glob("at-*"))
    ]
    assert found == [[one, one, None], [five, six], [six, five]]
    assert clip_of(RELEASED / "results/drawn", 1) is None
