"""Under default settings, no password and no face gets out. No test here connects anywhere."""

import string
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import lidwatch
from lidwatch import LidwatchError
from lidwatch.cli.app import app
from lidwatch.live.mqtt import MqttDestination
from lidwatch.live.running import run_monitor
from lidwatch.live.secrets import read_secret
from lidwatch.live.webhook import WebhookDestination
from lidwatch.settings import MonitorSettings
from lidwatch.sources.camera import Camera, CameraSettings, remote
from lidwatch.training import train
from tests.support import is_private, run_lidwatch

RELEASED = Path(__file__).with_name("released") / "0.1.0"
DESTINATIONS = {"mqtt": MqttDestination, "webhook": WebhookDestination}


class WouldConnectError(Exception):
    pass


@pytest.fixture
def prepare(monkeypatch):
    """Takes a camera or a destination up to the point where it would connect."""

    def stop(*_):
        raise WouldConnectError

    def run(part, address, allowed=()):
        if part != "camera":
            return DESTINATIONS[part](address, MonitorSettings(allow_plaintext=allowed))
        with pytest.raises(WouldConnectError):
            next(Camera(address, CameraSettings(allow_plaintext=allowed)).frames())
        return None

    monkeypatch.setattr(remote, "open_container", stop)
    return run


@pytest.mark.parametrize(
    ("part", "address", "variables"),
    [
        ("camera", "rtsp://cab:hush@fleet.example/a", {}),
        ("camera", "http://fleet.example/video?user=cab&pwd=hush", {}),
        ("mqtt", "mqtt://cab:hush@fleet.example", {}),
        ("mqtt", "mqtt://cab@fleet.example", {"LIDWATCH_MQTT_PASSWORD": "hush"}),
        ("webhook", "http://cab:hush@fleet.example", {}),
        ("webhook", "http://fleet.example/in?api_key=hush", {}),
        ("webhook", "http://fleet.example", {"LIDWATCH_WEBHOOK_TOKEN": "hush"}),
    ],
)
def test_a_secret_leaves_unencrypted_only_if_asked(prepare, monkeypatch, part, address, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    others = tuple({"camera", "mqtt", "webhook"} - {part})
    with pytest.raises(LidwatchError, match=f"--allow-plaintext {part}") as caught:
        prepare(part, address, others)
    assert "hush" not in str(caught.value)
    prepare(part, address, (part,))
    prepare(part, address.replace("://", "s://"))
    prepare(part, address.replace("fleet.example", "localhost"))


@pytest.mark.parametrize(
    "command",
    ["check", "monitor --mute --no-dashboard", "study run --person p --session 1 --out s --camera"],
)
@pytest.mark.parametrize(
    ("option", "variable", "stop"),
    [
        ("", "mqtt webhook", LidwatchError),
        ("", "mqtt camera", WouldConnectError),
        ("--allow-plaintext camera", "", WouldConnectError),
    ],
)
def test_each_command_takes_the_permission(
    prepare, tmp_path, monkeypatch, command, option, variable, stop
):
    monkeypatch.chdir(tmp_path)
    words = f"{command} rtsp://cab:hush@fleet.example/a {option}".split()
    run = CliRunner().invoke(app, words, env={"LIDWATCH_ALLOW_PLAINTEXT": variable})
    assert isinstance(run.exception, stop)


def test_without_a_secret_a_plain_connection_needs_no_asking(prepare):
    assert prepare("mqtt", "mqtt://cab@fleet.example").part == "mqtt"
    assert prepare("webhook", "http://fleet.example/in").part == "webhook"
    prepare("camera", "rtsp://fleet.example/a")


def test_unattended_a_refused_destination_leaves_the_alarm_working(tmp_path, capfd):
    options = {"pace": 0, "mute": True, "dashboard": False, "unattended": True}
    live = MonitorSettings(mqtt="mqtt://cab:hush@fleet.example", **options)
    run_monitor(str(RELEASED / "drawn.mp4"), lidwatch.Settings(monitor=live))
    printed = capfd.readouterr()
    assert "MICROSLEEP" in printed.out
    assert "--allow-plaintext mqtt" in printed.err


@pytest.mark.parametrize(
    "command", ["analyze", "calibrate", "train", "studio", "rescore", "study validate"]
)
def test_an_address_given_for_a_file_is_not_echoed(tmp_path, command):
    address = "rtsp://cab:hush hush@127.0.0.1/live?pwd=hush"
    run = run_lidwatch(*command.split(), address, "--out", "out.npz", cwd=tmp_path)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "hush" not in run.stdout + run.stderr
    assert not list(tmp_path.iterdir())


@given(st.text(string.ascii_letters + string.digits + string.punctuation + "äß€", min_size=1))
def test_a_secret_in_a_file_is_read_unchanged(tmp_path_factory, secret):
    path = tmp_path_factory.mktemp("secret") / "password"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECRET_FILE", str(path))
        for content in (secret, f"+AGE-{secret}", f"~{{{secret}"):
            path.write_text(f"{content}\n", encoding="utf-8")
            assert read_secret("SECRET") == content


def test_files_with_a_face_in_them_are_their_owners_alone(tmp_path):
    clip = RELEASED / "drawn.mp4"
    lidwatch.analyze(clip, tmp_path / "result", overlay=True, report=False)
    train([RELEASED / "drawn.studio/drawn.annotations.json"], tmp_path / "model.npz")
    live = MonitorSettings(out=tmp_path, clips=True, pace=0, mute=True, dashboard=False)
    run_monitor(str(clip), lidwatch.Settings(monitor=live))
    faces = [*tmp_path.rglob("*.mp4"), tmp_path / "model.npz"]
    assert [is_private(path) for path in faces] == [True] * 3
