import io
import json
import os
import socket
import subprocess
import sys
import threading
import time
import wave
from contextlib import closing
from pathlib import Path
from typing import get_args

import numpy as np
import psutil
import pytest

from benchmarks.live_rig import MonitorProcess, wait_for
from lidwatch import Settings
from lidwatch.analysis.alerts import AlertKind, Vehicle
from lidwatch.live import sound as sound_module
from lidwatch.live.hook import Hook
from lidwatch.live.running import run_monitor
from lidwatch.live.sound import Sound
from lidwatch.live.systemd import SystemdNotifier
from lidwatch.live.tones import tone_wav
from lidwatch.live.vehicle import VehicleFile
from lidwatch.live.workers import Worker
from lidwatch.settings import MonitorSettings
from tests.live.support import script
from tests.support import run_lidwatch

TONES = {tone_wav(tone): tone for tone in (*get_args(AlertKind), "start")}


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


def test_each_alert_has_its_own_tone_and_sleep_is_loudest():
    peaks = {}
    for content, tone in TONES.items():
        with wave.open(io.BytesIO(content)) as wav:
            assert 0.1 < wav.getnframes() / wav.getframerate() < 1
            peaks[tone] = np.frombuffer(wav.readframes(10**6), "<i2").max()
    assert len(peaks) == 7
    assert peaks["sleep"] > peaks["microsleep"] > peaks["drowsy"] > peaks["start"] > 0


@pytest.mark.skipif(sys.platform != "linux", reason="the players are Linux's")
def test_sound_finds_a_player_and_goes_on_until_recovery(tmp_path, monkeypatch, tick, problems):
    script(tmp_path / "paplay", "exit 1")
    script(
        tmp_path / "aplay", f"cat > {tmp_path}/$$.part && mv {tmp_path}/$$.part {tmp_path}/$$.wav"
    )
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def played():
        return [TONES.get(path.read_bytes()) for path in tmp_path.glob("*.wav")]

    with closing(Sound(problems)) as sound:
        wait_for(lambda: played() == ["start"])
        sound.take(tick("sleep", "drowsy"))
        wait_for(lambda: played().count("sleep") >= 3)
        assert "drowsy" not in played()
        sound.take(tick(standing=["drowsy"]))
        wait_for(lambda: "drowsy" in played())
        before = sorted(played())
        time.sleep(0.2)
        assert sorted(played()) == before
    assert not problems.current()


@pytest.mark.skipif(sys.platform != "linux", reason="the players are Linux's")
def test_a_box_without_sound_says_so(tmp_path, monkeypatch, problems):
    monkeypatch.setenv("PATH", str(tmp_path))
    with closing(Sound(problems)):
        assert "no alarm can be heard" in wait_for(problems.current)["sound"]


@pytest.mark.skipif(sys.platform != "linux", reason="the players are Linux's")
def test_a_player_that_is_slow_to_read_gets_the_whole_tone(tmp_path, monkeypatch, problems):
    tone = bytes(300_000)  # more than a pipe holds, so that the first write cannot send it all
    monkeypatch.setattr(sound_module, "tone_wav", lambda _: tone)
    script(tmp_path / "paplay", f"sleep 0.1; cat > {tmp_path}/played")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    Sound(problems, is_required=True).close()
    assert (tmp_path / "played").read_bytes() == tone


@pytest.mark.skipif(sys.platform != "linux", reason="the players are Linux's")
@pytest.mark.parametrize(
    ("options", "status"), [((), 1), (("--unattended",), 0), (("--hook", "/bin/true"), 0)]
)
def test_a_monitor_that_nobody_could_hear_does_not_start(sleep_clip, tmp_path, options, status):
    quick, no_players = ("--pace", 0, "--no-dashboard"), os.environ | {"PATH": str(tmp_path)}
    run = run_lidwatch("monitor", sleep_clip, *quick, *options, env=no_players)
    assert (run.returncode, "SLEEP" in run.stdout) == (status, not status)
    assert run.stderr.count("no alarm can be heard") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it sets a pipe's size")
def test_a_hook_that_prints_acts_though_nobody_reads_the_log(naps_clip, tmp_path):
    log = tmp_path / "log"
    hook = script(tmp_path / "buzzer", f"seq 3000; seq 3000 >&2; echo $1 >> {log}")
    options = ("--mute", "--no-dashboard", "--pace", "10", "--hook", hook)
    command = [sys.executable, "-m", "lidwatch", "monitor", naps_clip, *options]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "pipesize": 4096}
    with subprocess.Popen(command, **pipes) as monitor:
        try:
            wait_for(lambda: lines_of(log).count("microsleep") >= 3)
            assert b"lidwatch: hook says: 1\n" in monitor.stderr.read(1000)
        finally:
            monitor.kill()


@pytest.mark.parametrize(("options", "status"), [((), 1), (("--unattended",), 0)])
def test_lsl_without_its_library_is_one_line(sleep_clip, options, status):
    broken = os.environ | {"PYLSL_LIB": __file__}
    quick = ("--pace", 0, "--no-dashboard", "--mute")
    run = run_lidwatch("monitor", sleep_clip, "--lsl", *quick, *options, env=broken)
    assert (run.returncode, run.stderr.count("\n")) == (status, 1)
    assert "cannot load liblsl" in run.stderr


def test_hook_gets_plain_arguments_and_no_secret(tmp_path, monkeypatch, tick, problems):
    monkeypatch.setenv("LIDWATCH_MQTT_PASSWORD", "hush")
    log = tmp_path / "log"
    body = f'echo "$1|$2|$LIDWATCH_REASON|$LIDWATCH_MQTT_PASSWORD" >> {log}'
    buzzer = script(tmp_path / "my buzzer", body)
    with closing(Hook(f"'{buzzer}' '; echo $HOME'", problems)) as hook:
        hook.take(tick("fault"))
        wait_for(lambda: lines_of(log))
        hook.take(tick("microsleep", standing=["microsleep", "fault"]))
        wait_for(lambda: len(lines_of(log)) == 2)
        hook.take(tick(standing=["microsleep"]))  # the eyes are seen, and still shut
        hook.take(tick())
        hook.take(tick())
    assert lines_of(log) == [
        "; echo $HOME|fault|eyes shut; $(touch x)|",
        "; echo $HOME|microsleep|eyes shut; $(touch x)|",
        "; echo $HOME|clear||",
    ]


def test_a_hung_hook_holds_up_no_other_and_is_killed(tmp_path, tick, problems):
    log = tmp_path / "log"
    hung = script(tmp_path / "hung", f"sleep 600 & echo $! >> {log}; wait")

    def is_gone(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    with closing(Hook(str(hung), problems, timeout_s=600)) as hook:
        hook.take(tick("microsleep"))
        hook.take(tick("sleep"))
        wait_for(lambda: len(lines_of(log)) == 2)
    wait_for(lambda: all(map(is_gone, lines_of(log))))
    with closing(Hook(str(hung), problems, timeout_s=0.1)) as hook:
        hook.take(tick("sleep"))
        wait_for(lambda: "killed after" in problems.current().get("hook", ""))


def test_the_hook_is_called_while_the_disk_is_stuck(sleep_clip, tmp_path, monkeypatch):
    log, fsync = tmp_path / "log", os.fsync

    def stuck_until_the_alarm(descriptor):
        wait_for(lambda: "sleep" in lines_of(log))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", stuck_until_the_alarm)
    hook = script(tmp_path / "buzzer", f"echo $1 >> {log}")
    live = MonitorSettings(out=tmp_path, hook=str(hook), pace=0, mute=True, dashboard=False)
    folder = run_monitor(str(sleep_clip), Settings(monitor=live))
    assert len(lines_of(folder / "alerts.csv")) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="it sets a pipe's size")
def test_a_stalled_reader_of_the_output_stops_no_alarm(naps_clip, tmp_path):
    log = tmp_path / "log"
    hook = script(tmp_path / "buzzer", f"echo $1 >> {log}")
    options = ("--jsonl", "--mute", "--no-dashboard", "--pace", "30", "--hook", hook)
    command = [sys.executable, "-m", "lidwatch", "monitor", naps_clip, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, pipesize=4096) as monitor:
        wait_for(lambda: lines_of(log).count("microsleep") >= 12)
        monitor.stdout.close()
        assert monitor.wait(60) == 0


def test_worker_never_waits_and_keeps_room_for_the_urgent(problems):
    started, release, handled = threading.Event(), threading.Event(), []

    def handle(batch):
        started.set()
        release.wait(60)
        handled.extend(batch)

    worker = Worker("disk", handle, problems, capacity=3)
    worker.put("first")
    started.wait(60)
    for number in range(100):
        worker.put(number, is_urgent=number == 99)
    assert "cannot keep up" in problems.current()["disk"]
    release.set()
    assert worker.close(60)
    assert handled == ["first", 0, 1, 2, 99]


def test_vehicle_values_lapse_to_driving_unless_renewed(tmp_path, problems):
    path = tmp_path / "vehicle.json"
    path.write_text('{"ignition": false}')
    os.utime(path, (0, time.time() - 3600))
    with closing(VehicleFile(path, problems, fresh_s=0.6)) as vehicle:
        assert "not rewritten" in wait_for(problems.current)["vehicle"]
        assert vehicle.current() == Vehicle()
        path.write_text('{"speed_kmh": "12.5", "ignition": "ON", "gear": 2}', encoding="utf-8-sig")
        wait_for(lambda: vehicle.current() == Vehicle(12.5, True))
        wait_for(lambda: vehicle.current() == Vehicle())
        for content, cause in (('{"speed_kmh": -1}', "speed_kmh"), ('{"speed": 3}', "neither")):
            path.write_text(content)
            wait_for(lambda cause=cause: cause in problems.current().get("vehicle", ""))
            assert vehicle.current() == Vehicle()


def test_systemd_hears_that_the_loop_turns_and_stops(tmp_path, tick):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "n"))
        with closing(SystemdNotifier(str(tmp_path / "n"))) as notifier:
            notifier.take(tick())
            notifier.take(tick(state="stopped"))
        assert systemd.recv(99).split() == [b"READY=1", b"WATCHDOG=1", b"STATUS=watching"]
        assert systemd.recv(99).startswith(b"STOPPING=1")


def test_the_units_command_runs(sleep_clip, tmp_path):
    unit = (Path(__file__).parents[2] / "deploy/lidwatch.service").read_text()
    (command,) = (line for line in unit.splitlines() if line.startswith("ExecStart="))
    _, verb, *words = command.replace("$LIDWATCH_OPTIONS", "--pace 0 --port 0").split()
    words = [word.replace("%S", str(tmp_path)) for word in words]
    with MonitorProcess(*words, env=os.environ | {"LIDWATCH_SOURCE": str(sleep_clip)}) as monitor:
        assert (verb, monitor.end(None)) == ("monitor", 0)
    assert (tmp_path / "lidwatch/results/sleep/summary.json").exists()


def test_lsl_carries_the_signals_and_the_markers(naps_clip, tmp_path, monkeypatch):
    session = f"lidwatch-test-{os.getpid()}"
    (tmp_path / "lsl_api.cfg").write_text(
        "[ports]\nIPv6 = disable\n"
        "[multicast]\nResolveScope = machine\nListenAddress = 127.0.0.1\n"
        "MachineAddresses = {127.0.0.1}\nInterfaces = {127.0.0.1}\n"
        f"[lab]\nKnownPeers = {{127.0.0.1}}\nSessionID = {session}\n[log]\nlevel = -2\n"
    )
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "lsl_api.cfg"))
    import pylsl

    with MonitorProcess(naps_clip, "--lsl", "--device", "lab", "--pace", 2) as monitor:
        monitor.wait_for(type="status")
        signals, markers = (
            pylsl.StreamInlet(pylsl.resolve_byprop("source_id", name, timeout=60)[0], recover=False)
            for name in ("lidwatch-lab", "lidwatch-lab-markers")
        )
        labels = signals.info(timeout=60).get_channel_labels()
        signals.open_stream(timeout=60)
        wait_for(lambda: signals.pull_sample(timeout=60)[0][0] > 0.8)
        markers.open_stream(timeout=60)
        marker = {}
        while marker.get("kind") != "microsleep":
            (text,), stamp_s = markers.pull_sample(timeout=60)
            marker = json.loads(text)
        while (sample := signals.pull_sample(timeout=60))[1] < stamp_s:
            pass
        assert marker.items() <= monitor.wait_for(id=marker["id"]).items()
        signals.close_stream()
        markers.close_stream()
    assert sample[1] == stamp_s
    assert dict(zip(labels, sample[0], strict=True))["eye_openness"] <= 0.2
