import re
from pathlib import Path

import pytest
from typer.main import get_command

from lidwatch import LidwatchError, load_settings
from lidwatch.cli.app import app
from lidwatch.settings import InputSettings, MonitorSettings, SettingsError, TrackingSettings
from tests.support import run_lidwatch


def test_flags_beat_the_file_which_beats_the_preset(tmp_path):
    path = tmp_path / "cab.toml"
    path.write_text(
        'preset = "paper"\n[alerts]\nsleep_frames = 8\nfault_s = 7\n[tracking]\nmask = "my.wfm"\n'
    )
    settings = load_settings(path, overrides={"alerts.fault_s": "9"})
    assert (settings.events.open_level, settings.alerts.sleep_frames, settings.alerts.fault_s) == (
        "maximum",
        8,
        9,
    )
    assert settings.tracking.mask == tmp_path / "my.wfm"


def test_a_file_that_is_not_utf_8_is_refused_and_not_guessed_at(tmp_path):
    for encoding in ("utf-16", "cp1252"):
        (tmp_path / "cab.toml").write_text('[input]\neye_column = "Öffnung"', encoding=encoding)
        with pytest.raises(LidwatchError, match="Save it as UTF-8"):
            load_settings(tmp_path / "cab.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_a_file_as_windows_saves_it_reads_the_same(encoding, tmp_path):
    path = tmp_path / "cab.toml"
    path.write_bytes(
        '[Tracking]\r\nSeat = "Left"\r\n\r\n[alerts]\r\nfault-s = 7\r\n'.encode(encoding)
    )
    assert load_settings(path) == load_settings(
        overrides={"tracking.seat": "left", "alerts.fault_s": 7}
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[alerts]\nslep_s = 2", "no setting alerts.slep_s"),
        ("[alerts]\nsleep_s = 0.5", "must rise in that order"),
        ("[alerts]\nfault_s = nan", "alerts.fault_s"),
        ("[alerts]\nfault_s = true", "alerts.fault_s"),
        ("sleep_s = 2", "in no section"),
        ("[alerts]\nsleep_s = 2,5", "line 2"),
        ('preset = "papr"', "no preset"),
        pytest.param("a = " + "[" * 50_000 + "]" * 50_000, "too deeply", id="nested arrays"),
        pytest.param("a." * 400_000 + "a = 1", "too deeply", id="a dotted name"),
        pytest.param("[alerts]\nfault_s = " + "9" * 9000, "cab.toml", id="a huge number"),
    ],
)
def test_a_wrong_setting_is_named(text, message, tmp_path):
    (tmp_path / "cab.toml").write_text(text)
    with pytest.raises(LidwatchError, match=message):
        load_settings(tmp_path / "cab.toml")


def test_a_wrong_flag_is_one_line_on_standard_error(tmp_path):
    done = run_lidwatch("analyze", "any.mp4", "--out", tmp_path, "--seat", "back")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "--seat 'back'" in done.stderr


def test_every_option_of_the_monitor_is_a_setting():
    options = {each.name for each in get_command(app).commands["monitor"].params}
    sections = (InputSettings, TrackingSettings, MonitorSettings)
    settings = {name for section in sections for name in section.model_fields}
    assert options - settings == {"config", "preset", "assignments"}
    assert set(MonitorSettings.model_fields) <= options


@pytest.mark.parametrize(
    ("typed", "source"),
    [("0", "0"), ('"0"', "0"), ('"Cab IR"', "Cab IR"), ('"rtsp://a/b"', "rtsp://a/b")],
)
def test_a_camera_in_a_file_is_not_taken_for_a_path(tmp_path, typed, source):
    (tmp_path / "0").touch()
    (tmp_path / "cab.toml").write_text(f"[monitor]\nsource = {typed}\n")
    assert load_settings(tmp_path / "cab.toml").monitor.source == source


def test_wrong_lines_cost_only_their_own_settings(tmp_path):
    lines = (
        "[monitor]",
        "mqtt = a:b",
        "port = -1",
        "source = 2",
        "[alerts]",
        "fault_s = 7",
        "x = ",
    )
    (tmp_path / "cab.toml").write_text("\r\n".join(lines), newline="")
    with pytest.raises(SettingsError, match="line 2") as caught:
        load_settings(tmp_path / "cab.toml")
    assert [name for name, _ in caught.value.faults] == ["mqtt", "x", "monitor.port"]
    assert caught.value.usable == load_settings(
        overrides={"monitor.source": 2, "alerts.fault_s": 7}
    )


def test_the_shipped_settings_of_a_box_are_sound(tmp_path):
    shipped = (Path(__file__).parents[1] / "deploy/cab.toml").read_text()
    (tmp_path / "cab.toml").write_text(re.sub(r"(?m)^#(?=\w)", "", shipped))
    assert load_settings(tmp_path / "cab.toml").monitor.quota_mb == 8000
