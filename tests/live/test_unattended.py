"""Whatever else is wrong, an unattended monitor sounds the alarm, and says what is wrong."""

import json
import os
import resource
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from benchmarks.live_rig import MonitorProcess, wait_for
from lidwatch import LidwatchError
from lidwatch.cli.app import app
from lidwatch.live import sound
from lidwatch.live.dashboard import Dashboard
from lidwatch.live.outbox import Outbox
from tests.live.support import script, web_server
from tests.support import program

RELEASED = Path(__file__).parents[1] / "released/0.1.0"
QUICK = ("--pace", "0", "--mute", "--jsonl")


@pytest.fixture(scope="module")
def fleet():
    with web_server(lambda _: 200) as (address, _):
        yield address.removeprefix("http://")


@pytest.fixture
def box(tmp_path, monkeypatch):
    """The working folder, with faulty files in it. Gives the tones that were played."""
    monkeypatch.chdir(tmp_path)
    profile = json.loads((RELEASED / "profile.json").read_text())
    texts = {
        "file": "something else " * 20,
        "cut.json": json.dumps(profile)[:99],
        "newer.json": json.dumps(profile | {"format_version": 99}),
        "foreign.json": json.dumps(profile | {"tracker": "table"}),
        "absurd.json": json.dumps(profile | {"left": {"open": 40, "closed": 9}}),
        "lines": "hush\nhush",
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    Path("binary").write_bytes(bytes(range(256)))
    with closing(Outbox(Path("rotten.sqlite"), [])) as outbox:
        outbox.save()
    with closing(sqlite3.connect("rotten.sqlite")) as database, database:
        database.execute("INSERT INTO message VALUES ('webhook', 'a', '{')")
    played = []
    monkeypatch.setattr(sound.Sound, "take", lambda _, tick: played.extend(tick.update.alerts))
    monkeypatch.setattr(sound.Sound, "_play", lambda *_: True)
    return played


@pytest.fixture
def problems_of(nap_clip, capfd, box):
    """Runs the command, checks that the alarm was given, and gives the last status's problems."""

    def run(*words, **environment):
        served = ("--port", "0") if "--port" not in words else ()
        command = ["monitor", str(nap_clip), "--unattended", *QUICK, *served, *words]
        result = CliRunner().invoke(app, command, env=environment, catch_exceptions=False)
        printed = capfd.readouterr()
        assert result.exit_code == 0, result.output
        assert "hush" not in printed.out + printed.err
        lines = [json.loads(line) for line in printed.out.splitlines()]
        assert [line["kind"] for line in lines if line["type"] == "alert"] == ["microsleep"]
        return lines[-1]["problems"]

    return run


@pytest.mark.parametrize(
    ("words", "part", "cause"),
    [
        ("--profile missing.json", "profile", "No such file"),
        ("--profile cut.json", "profile", "not a profile"),
        ("--profile newer.json", "profile", "format_version"),
        ("--profile binary", "profile", "not UTF-8"),
        ("--profile .", "profile", "directory"),
        ("--profile foreign.json", "profile", "made with table"),
        ("--profile absurd.json", "profile", "learnt afresh"),
        ("--model missing.tflite", "model", "shipped models"),
        ("--set windows.drowsiness_model=file", "model", "not a drowsiness model"),
        ("--mqtt ftp://cab:hush@FLEET", "mqtt", "must start with"),
        ("--mqtt mqtt://cab:hush@127.0.0.1:port", "mqtt", "write the address"),
        ("--mqtt mqtts://FLEET --ca-file missing.pem", "mqtt", "no certificate"),
        ("--mqtt mqtt://FLEET LIDWATCH_MQTT_PASSWORD_FILE=missing", "mqtt", "No such file"),
        ("--webhook FLEET/?key=hush", "webhook", "write the address"),
        ("--webhook https://FLEET --ca-file file", "webhook", "no certificate"),
        ("--webhook http://FLEET LIDWATCH_WEBHOOK_TOKEN_FILE=lines", "webhook", "one line"),
        ("--webhook http://FLEET --outbox file", "outbox", "not a database"),
        ("--webhook http://FLEET --outbox rotten.sqlite", "outbox", "Move it"),
        ("--webhook http://FLEET --outbox file/outbox", "outbox", "File exists"),
        ("LIDWATCH_ALLOW_PLAINTEXT=mqqt", "settings", "allow_plaintext"),
        ("--device truck/17", "settings", "monitor.device"),
        ("--port eighty --quota-mb lots", "settings", "monitor.quota_mb"),
        ("--config missing.toml", "settings", "No such file"),
        ("--set input.start_s=1.5", "input", "count from 0"),
        ("--out file", "results", "file"),
        ("--out file/results --clips --quota-mb 9", "results", "file"),
        ("--clips", "results", "Add --out"),
        ("--host 0.0.0.0", "dashboard", "LIDWATCH_DASHBOARD_TOKEN"),
        ("--host 192.0.2.1 LIDWATCH_DASHBOARD_TOKEN=hush456789abcdef", "dashboard", "listen"),
        ("LIDWATCH_DASHBOARD_TOKEN_FILE=missing", "dashboard", "No such file"),
        ("XDG_STATE_HOME=HERE/file", "dashboard", "only for this run"),
    ],
)
def test_a_wrong_option_or_file(problems_of, fleet, tmp_path, words, part, cause):
    words = words.replace("FLEET", fleet).replace("HERE", str(tmp_path)).split()
    environment = dict(word.split("=") for word in words if word[0].isupper())
    options = [word for word in words if not word[0].isupper()]
    assert cause in problems_of(*options, **environment)[part]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mqtt = mqtt://cab:hush@127.0.0.1", "line 2"),
        ('webhook = ["http://cab:hush@127.0.0.1"]', "monitor.webhook"),
        ('webhok = "http://cab:hush@127.0.0.1"', "no setting monitor.webhok"),
        ("mqtt = true", "true or false"),
        ("[alerts]\nsleep_s = 0.5", "must rise"),
    ],
)
def test_a_wrong_line_in_the_settings_file(problems_of, line, cause):
    Path("cab.toml").write_text(f"[monitor]\n{line}\n[tracking]\nseat = 'centre'\n")
    assert cause in problems_of("--config", "cab.toml")["settings"]


@pytest.mark.parametrize("value", ['"no-such-buzzer"', '"echo \'open"', "17", "/bin/true"])
def test_the_speaker_stands_in_for_a_hook_that_cannot_be_used(problems_of, box, value):
    Path("cab.toml").write_text(f"[monitor]\nhook = {value}\n")
    assert "speaker" in problems_of("--config", "cab.toml")["hook"]
    assert [alert.kind for alert in box] == ["microsleep"]


@pytest.mark.parametrize("quota", [(), ("--clip-quota-mb", "5 GB")])
def test_no_clip_is_deleted_without_a_quota_that_can_be_read(problems_of, quota):
    Path("clips").mkdir()
    with (old := Path("clips/20270102T125112Z-sleep-21c7a57ff2024bcc-1.mp4")).open("wb") as file:
        file.truncate(600_000_000)
    assert ("settings" in problems_of("--out", ".", "--clips", *quota)) == bool(quota)
    assert old.exists()
    assert len(list(old.parent.iterdir())) == 2


def test_a_taken_port(problems_of):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in problems_of("--port", str(taken.getsockname()[1]))["dashboard"]


@pytest.mark.parametrize(
    ("package", "module", "words", "part"),
    [
        ("paho.mqtt.client", "live.mqtt", "--mqtt mqtt://FLEET", "mqtt"),
        ("pylsl", "live.lsl", "--lsl", "lsl"),
        ("uvicorn", "serving", "", "dashboard"),
    ],
)
def test_a_missing_package(problems_of, fleet, monkeypatch, package, module, words, part):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"lidwatch.{module}", raising=False)
    problems = problems_of(*words.replace("FLEET", fleet).split())
    assert f"needs the package {package}" in problems[part]


def test_a_sink_that_crashes(problems_of, monkeypatch):
    monkeypatch.setattr(Dashboard, "take", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in problems_of()["dashboard"]


@pytest.mark.skipif(sys.platform != "linux", reason="it gives up root's rights")
def test_files_that_cannot_be_read_and_a_folder_that_cannot_be_written(nap_clip, tmp_path, fleet):
    for name in ("profile", "config", "ca-file"):
        (tmp_path / name).touch(0)
    (tmp_path / "out").mkdir(0o555)
    words = [f"--{name}={tmp_path / name}" for name in ("profile", "config", "ca-file", "out")]
    as_user = [] if os.getuid() else [program("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
    command = [*as_user, sys.executable, "-m", "lidwatch", "monitor", nap_clip, *QUICK, *words]
    more = ("--unattended", "--no-dashboard", "--webhook", f"https://{fleet}")
    run = subprocess.run([*command, *more], capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    assert '"kind": "microsleep"' in run.stdout
    problems = json.loads(run.stdout.splitlines()[-1])["problems"]
    assert {"profile", "settings", "webhook", "outbox", "results"} <= set(problems)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits a running process")
def test_a_disk_that_fills_during_the_run(naps_clip, tmp_path, fleet):
    log = tmp_path / "buzzed"
    options = ("--out", tmp_path / "out", "--clips", "--webhook", f"http://{fleet}", "--pace", 5)
    hook = script(tmp_path / "buzzer", f"touch {log}")
    with MonitorProcess(naps_clip, *options, "--hook", hook, "--unattended", "--port", 0) as run:
        wait_for(lambda: list(tmp_path.glob("out/*/monitor.json")))
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (0, 0))
        wait_for(lambda: {"results", "outbox"} <= set(run.lines[-1].get("problems", ())))
        log.unlink(missing_ok=True)
        wait_for(log.exists)
        assert run.end() == 0
    assert "Traceback" not in "".join(run.errors)


def test_with_its_source_lost_among_the_settings_it_sounds_fault(tmp_path):
    (tmp_path / "cab.toml").write_text("[monitor]\nunattended = true\nsorce = 0\n")
    options = ("--config", tmp_path / "cab.toml", "--set", "alerts.fault_s=0.3", "--no-dashboard")
    with MonitorProcess(*options) as monitor:
        monitor.wait_for(kind="fault")
        assert set(monitor.wait_for(alarm_works=False)["problems"]) >= {"settings", "camera"}
        assert monitor.end() == 0


@pytest.mark.parametrize(
    "words", ["--profile foreign.json", "--device truck/17", "--set input.end_s=1", "--quota-mb 9"]
)
def test_with_someone_there_a_mistake_still_stops_the_start(nap_clip, box, words):
    result = CliRunner().invoke(app, ["monitor", str(nap_clip), *QUICK, *words.split()])
    assert isinstance(result.exception, LidwatchError)
