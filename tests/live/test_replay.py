import csv
import json
import resource
import signal
import time
from contextlib import closing
from itertools import chain, repeat

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lidwatch
from benchmarks.live_rig import MonitorProcess, Subscriber, free_port, wait_for
from lidwatch import LidwatchError, Result, Settings
from lidwatch.analysis.alerts import Vehicle
from lidwatch.live import finishing
from lidwatch.live.monitor import Monitor
from lidwatch.live.recording import ResultRecorder
from lidwatch.live.sources import Replay
from lidwatch.live.workers import Problems
from lidwatch.sources.video import VideoFile
from lidwatch.store.log import StoredObservations
from tests.live.support import replay
from tests.support import run_lidwatch

QUICK = ("--pace", 0, "--no-dashboard")


def kinds(printed, type_name):
    lines = map(json.loads, printed.splitlines())
    return [line["kind"] for line in lines if line["type"] == type_name]


def test_replay_with_a_profile_gives_the_result_of_analyze(sleep_clip, tmp_path):
    profile = lidwatch.calibrate(sleep_clip)
    lidwatch.save_profile(profile, tmp_path / "driver.json")
    expected = lidwatch.analyze(sleep_clip, profile=profile)
    options = ("--out", tmp_path, "--profile", tmp_path / "driver.json", "--pace", 0)
    with MonitorProcess(sleep_clip, *options) as monitor:
        assert monitor.end(None) == 0
    result = Result(tmp_path / "sleep")

    assert result.alerts["kind"].to_list() == ["microsleep", "sleep"]
    for table in ("frames", "events", "windows", "episodes"):
        assert_frame_equal(getattr(result, table), getattr(expected, table))
    assert_frame_equal(result.alerts.drop("id", "utc"), expected.alerts)
    assert result.summary.given_profile == profile
    assert result.summary.totals == expected.summary.totals
    assert (result.folder / "report.html").exists()
    assert_frame_equal(lidwatch.rescore(result).events, expected.events)
    for type_name, table in (("event", result.events), ("alert", result.alerts)):
        printed = monitor.messages(type=type_name)
        assert [tuple(line[name] for name in table.columns) for line in printed] == [
            tuple(
                cell or "" if table.schema[name] == pl.String else cell
                for name, cell in row.items()
            )
            for row in table.iter_rows(named=True)
        ]
    assert set(result.windows.columns) <= set(monitor.wait_for(type="window"))
    assert monitor.messages(type="status")[-1]["faces"] == 1
    states = [status["state"] for status in monitor.messages(type="status")]
    assert set(states[:-1]) == {"watching"}
    assert states[-1] == "stopped"


def test_closure_alarm_works_while_learning_and_is_told_in_words(sleep_clip, capfd):
    replay(sleep_clip)
    lines = capfd.readouterr().out.splitlines()
    assert [line.split(" s  ")[1].split()[0] for line in lines] == [
        "Learning",
        "MICROSLEEP:",
        "SLEEP:",
        "Stopped.",
    ]


def test_replay_never_runs_ahead_of_its_pace(sleep_clip):
    started_s = time.monotonic()
    arrivals = list(Replay(sleep_clip, None, pace=20).arrivals(lambda: False))
    assert len(arrivals) > 250
    assert all(each.arrived_s - started_s >= each.time_s / 20 for each in arrivals)


def test_an_earlier_shift_is_never_overwritten(sleep_clip, tmp_path):
    first = replay(sleep_clip, out=tmp_path)
    before = {path: path.read_bytes() for path in first.iterdir()}
    second = replay(sleep_clip, out=tmp_path)
    assert (first.name, second.name) == ("sleep", "sleep-2")
    assert {path: path.read_bytes() for path in first.iterdir()} == before


def test_rolled_over_folders_share_out_the_run(naps_clip, tmp_path, capfd):
    replay(naps_clip, out=tmp_path, rollover_min=1, jsonl=True)
    lines = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    alerts = {line["id"]: line["time_s"] for line in lines if line["type"] == "alert"}
    results = [Result(tmp_path / name) for name in ("naps", "naps-2")]
    recorded = {}
    for result, zero_s in zip(results, (0, 60), strict=True):
        record = json.loads((result.folder / "monitor.json").read_text())
        assert record["run_time_s"] == pytest.approx(zero_s)
        assert result.frames["time_s"][0] == 0
        assert result.summary.totals.coverage > 0.95
        assert not result.summary.notes
        recorded |= {id: time_s + zero_s for id, time_s in result.alerts["id", "time_s"].rows()}
        episodes = dict(result.episodes["episode", "start_s"].rows())
        assert all(
            episodes[own] <= time_s for own, time_s in result.alerts["episode", "time_s"].rows()
        )
    assert len(alerts) >= 30
    assert recorded == pytest.approx(alerts, abs=1e-4)
    assert results[0].summary.totals.duration_s == pytest.approx(60)
    assert sum(result.summary.totals.frames for result in results) == lines[-1]["frames"]


def test_folder_is_readable_after_a_kill_and_finished_by_the_next_run(sleep_clip, tmp_path):
    folder = tmp_path / "sleep"
    with MonitorProcess(sleep_clip, "--out", tmp_path, "--pace", 3, "--no-dashboard") as monitor:
        alert = monitor.wait_for(kind="microsleep")
        wait_for((folder / "alerts.csv").exists)  # the disk may be behind the printed alert
        wait_for(lambda: alert["id"] in (folder / "alerts.csv").read_text())
        monitor.process.send_signal(signal.SIGSTOP)
        finishing.finish(folder)  # it is still the monitor's
        assert not (folder / "summary.json").exists()
        monitor.end(signal.SIGKILL)
    rows = list(csv.DictReader((folder / "frames.csv").read_text().splitlines()))
    assert float(rows[-1]["time_s"]) >= alert["time_s"]
    stored_frames = len(StoredObservations(folder / "observations.bin"))
    # As a power cut may leave them.
    for name, tail in (("alerts.csv", b"7.5,sle"), ("observations.bin", bytes(4096))):
        with (folder / name).open("ab") as file:
            file.write(tail)

    replay(sleep_clip, out=tmp_path)
    result = Result(folder)
    assert result.alerts["id"][0] == alert["id"]
    assert set(result.alerts["kind"]) <= {"microsleep", "sleep"}
    assert result.summary.totals.alerts["microsleep"] == 1
    assert result.summary.totals.frames == stored_frames
    assert result.summary.notes == [finishing.CUT_SHORT]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_run_with_a_finished_result(naps_clip, tmp_path, number):
    with MonitorProcess(naps_clip, "--out", tmp_path) as monitor:
        monitor.wait_for(type="status")
        assert monitor.end(number) == 0
    assert monitor.lines[-1]["state"] == "stopped"
    summary = Result(tmp_path / "naps").summary
    assert summary.totals.frames == monitor.lines[-1]["frames"] < 1000
    assert not summary.notes


def test_alarms_and_delivery_go_on_when_nothing_can_be_written(sleep_clip, tmp_path, broker):
    def forbid_writing():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    options = ("--out", tmp_path / "out", "--mqtt", broker.address, "--clips", "--jsonl", *QUICK)
    with Subscriber(broker.port) as fleet:
        run = run_lidwatch("monitor", sleep_clip, *options, "--mute", preexec_fn=forbid_writing)
        assert run.returncode == 0, run.stderr
        wait_for(lambda: fleet.messages(kind="sleep"))
    assert kinds(run.stdout, "alert") == ["microsleep", "sleep"]
    assert "Nothing is being recorded" in run.stderr
    assert "lidwatch: outbox:" in run.stderr
    assert "Traceback" not in run.stderr


def test_a_dead_broker_holds_up_no_alert(sleep_clip, tmp_path, capfd):
    replay(sleep_clip, out=tmp_path, mqtt=f"mqtt://cab:hush@127.0.0.1:{free_port()}", jsonl=True)
    printed = capfd.readouterr()
    assert kinds(printed.out, "alert") == ["microsleep", "sleep"]
    assert json.loads(printed.out.splitlines()[-1])["undelivered"] == 4
    assert "Connection refused" in printed.err
    assert "hush" not in printed.out + printed.err


def test_ignition_off_rests_the_alarms(naps_clip, tmp_path):
    (tmp_path / "vehicle.json").write_text('{"speed_kmh": 0, "ignition": false}')
    with MonitorProcess(naps_clip, "--vehicle", tmp_path / "vehicle.json", "--pace", 5) as monitor:

        def renew_and_see_past_a_nap():
            (tmp_path / "vehicle.json").touch()
            return monitor.lines and monitor.lines[-1]["time_s"] > 6

        wait_for(renew_and_see_past_a_nap)
        assert monitor.messages(state="parked", speed_kmh=0)
        assert not monitor.messages(type="alert")
        (tmp_path / "vehicle.json").write_text('{"ignition": true}')
        monitor.wait_for(kind="microsleep")


@pytest.mark.parametrize(("parked_frames", "alerts"), [(200, ["microsleep"]), (1000, [])])
def test_a_shift_is_scored_again_with_the_vehicles_state(
    sleep_clip, tmp_path, parked_frames, alerts
):
    states = chain(repeat(Vehicle(0, False), parked_frames), repeat(Vehicle(50)))
    monitor = Monitor(Replay(sleep_clip, None, pace=0), Settings(), None, "cab", Problems())
    with closing(ResultRecorder(tmp_path, monitor, rollover_s=3600)) as recorder:
        monitor.run([recorder], lambda: False, states.__next__)
    shift = Result(recorder.finished)
    again = lidwatch.rescore(shift)
    assert_frame_equal(lidwatch.rescore(again).alerts, shift.alerts.drop("id", "utc"))
    assert_frame_equal(again.episodes, shift.episodes)
    assert shift.alerts["kind"].to_list()[:1] == alerts
    assert (shift.verdict.level == "danger") == bool(alerts)
    assert shift.summary.totals.longest_closure_s == pytest.approx(1.4 * len(alerts), abs=0.3)


def test_clips_show_the_seconds_around_an_alert_within_the_quota(sleep_clip, tmp_path):
    folder = tmp_path / "clips"
    alert_id = Result(replay(sleep_clip, out=tmp_path, clips=True)).alerts["id"][0]
    (clip,) = folder.iterdir()
    assert clip.name.endswith(f"-microsleep-{alert_id}.mp4")
    assert list(VideoFile(clip).frames())[-1].time_s == pytest.approx(9.2, abs=0.3)

    (folder / "holiday.mp4").write_bytes(bytes(2_000_000))
    replay(sleep_clip, out=tmp_path, clips=True, clip_quota_mb=1.5 * clip.stat().st_size / 1e6)
    assert not clip.exists()
    assert len(list(folder.glob("*-microsleep-*"))) == 1
    assert (folder / "holiday.mp4").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"clips": True}, "Add --out"),
        ({"out": __file__}, "not a folder"),
        ({"hook": "no-such-buzzer --loud"}, "no program"),
        ({"hook": "echo 'open"}, "closing quotation"),
        ({"mqtt": "ftp://127.0.0.1"}, "must start with mqtts"),
        ({"mqtt": "mqtt://127.0.0.1/fleet/#"}, r"may not hold \+ or #"),
        ({"webhook": "https://127.0.0.1", "ca_file": __file__}, "no certificate"),
        ({"dashboard": True, "host": "0.0.0.0"}, "LIDWATCH_DASHBOARD_TOKEN"),
    ],
)
def test_a_mistake_stops_the_start_with_its_cause(sleep_clip, options, cause):
    with pytest.raises(LidwatchError, match=cause):
        replay(sleep_clip, **options)


def test_unattended_the_alarm_works_without_its_folder(sleep_clip, capfd):
    assert replay(sleep_clip, out=__file__, unattended=True, jsonl=True) is None
    printed = capfd.readouterr()
    assert kinds(printed.out, "alert") == ["microsleep", "sleep"]
    assert "lidwatch: results:" in printed.err


def test_a_bad_option_is_one_line_that_names_it(sleep_clip):
    run = run_lidwatch("monitor", sleep_clip, "--rollover-min", 0)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert "--rollover-min '0'" in run.stderr


def test_the_monitor_takes_its_options_from_the_settings_file_and_stores_none(sleep_clip, tmp_path):
    (tmp_path / "sleep.mp4").symlink_to(sleep_clip)
    lidwatch.save_profile(profile := lidwatch.calibrate(sleep_clip), tmp_path / "driver.json")
    (tmp_path / "cab.toml").write_text(
        '[monitor]\nout = "shifts"\njsonl = true\nmute = true\ndashboard = false\npace = 0\n'
        'source = "sleep.mp4"\nprofile = "driver.json"\n'
        f'device = "filed"\nmqtt = "mqtt://cab:hush@127.0.0.1:{free_port()}"\n'
    )
    run = run_lidwatch("monitor", "--config", tmp_path / "cab.toml", "--device", "given")
    assert {json.loads(line)["device"] for line in run.stdout.splitlines()} == {"given"}
    result = Result(tmp_path / "shifts/sleep")
    assert result.summary.given_profile == profile
    assert not any(b"hush" in path.read_bytes() for path in result.folder.iterdir())
