import pytest

from lidwatch import LidwatchError, load_settings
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
    assert "tracking.seat = 'back'" in done.stderr
