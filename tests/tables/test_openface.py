"""Made-up files in the layout of OpenFace 2's output."""

import shutil

import numpy as np
import pytest

import lidwatch
from lidwatch import LidwatchError, load_settings
from lidwatch.sources import tables
from tests.support import lid_signal

TIME_S = np.arange(600) / 30
OPENNESS = lid_signal(TIME_S, [(4, 0.1, 0.07, 0.2), (8, 0.2, 1.6, 0.3)])
IS_LOST = (TIME_S >= 14) & (TIME_S < 16)


def eye(points, x_px, openness):
    """Six points around an eye 30 px wide, whose lids stay 3 px apart when it is shut."""
    half_gap = 1.5 + 3.5 * openness
    places = [(0, 0), (10, -1), (20, -1), (30, 0), (20, 1), (10, 1)]
    return {n: (x_px + x, 200 + y * half_gap) for n, (x, y) in zip(points, places, strict=True)}


def landmarks(prefix, count, points):
    """Pixels, and then millimetres under the same names in capitals, which are all alike here."""
    flat = {
        f"{prefix}{axis}_{n}": points.get(n, (0, 0))[at]
        for at, axis in enumerate("xy")
        for n in range(count)
    }
    return flat | {f"{prefix}{axis}_{n}": 7.0 for axis in "XYZ" for n in range(count)}


def face_points(right=OPENNESS):
    lips = {48: (310, 280), 54: (360, 280), 62: (335, 275), 66: (335, 280)}
    return landmarks(
        "", 68, eye(range(36, 42), 290, right) | eye(range(42, 48), 350, OPENNESS) | lips
    )


def write(path, **columns):
    first = {"frame": np.arange(600) + 1, "face_id": 0, "timestamp": TIME_S}
    columns = first | {"confidence": 0.98 - 0.9 * IS_LOST, "success": 1 - IS_LOST} | columns
    rows = np.column_stack([np.broadcast_to(values, 600) for values in columns.values()])
    np.savetxt(path, rows, "%.3f", ", ", header=", ".join(columns), comments="")
    return path


@pytest.mark.parametrize(
    "columns",
    [
        face_points(),
        landmarks(
            "eye_lmk_",
            56,
            eye(range(8, 20, 2), 290, OPENNESS) | eye(range(36, 48, 2), 350, OPENNESS),
        ),
        {"AU45_r": 2.8 * (1 - OPENNESS)},
    ],
    ids=["face landmarks", "eye landmarks", "blink unit"],
)
def test_closures_are_found_and_lost_frames_are_unseen(tmp_path, columns):
    result = lidwatch.analyze(write(tmp_path / "of.csv", **columns))
    assert result.events["kind"].to_list() == ["blink", "long_closure", "unseen"]
    assert result.events["start_s"].to_list() == pytest.approx([4, 8, 14], abs=0.1)
    assert result.alerts["kind"].to_list() == ["microsleep"]
    assert result.frames["eye_openness"].is_null().to_list() == IS_LOST.tolist()


def test_sides_and_signs_are_lidwatchs_own(tmp_path):
    winking = np.where((TIME_S > 18) & (TIME_S < 19), 0, OPENNESS)
    down_and_to_their_right = {"pose_Rx": 0.1, "pose_Ry": 0.2, "pose_Rz": 0.3}
    path = write(tmp_path / "of.csv", **down_and_to_their_right, **face_points(right=winking))
    columns = "eye_right", "eye_left", "mouth_openness", "pitch_deg", "yaw_deg", "roll_deg"
    row = lidwatch.analyze(path).frames[columns].row(555)
    assert row == pytest.approx((0, 1, 0.1, -5.7, -11.5, 17.2), abs=0.02)


def test_an_image_sequence_is_timed_by_the_rate_given(tmp_path):
    path = write(tmp_path / "of.csv", timestamp=0, AU45_r=0)
    with pytest.raises(LidwatchError, match="--fps"):
        lidwatch.analyze(path)
    result = lidwatch.analyze(path, settings=load_settings(overrides={"input.fps": 20}))
    assert result.summary.totals.duration_s == 30


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"pose_Rx": 0}, "nothing on the eyes.*-2Dfp"),
        ({"frame": np.arange(600) // 2, "AU45_r": 0}, "line 3: it has several faces"),
    ],
)
def test_what_cannot_be_one_drivers_eyes_is_refused(tmp_path, columns, words):
    with pytest.raises(LidwatchError, match=words):
        lidwatch.analyze(write(tmp_path / "of.csv", **columns))


@pytest.mark.parametrize("digits", [3, 1])
def test_small_pieces_give_the_rows_of_the_whole(tmp_path, monkeypatch, digits):
    path = write(tmp_path / "of.csv", timestamp=(50 + TIME_S).round(digits), AU45_r=1 - OPENNESS)
    chunks, part = [path, shutil.copy(path, tmp_path / "next.csv")], {"start": 3, "end": 31}
    whole = lidwatch.analyze(chunks, **part)
    monkeypatch.setattr(tables, "_PIECE_LETTERS", 900)
    assert lidwatch.analyze(chunks, **part).frames.equals(whole.frames)
    assert whole.summary.totals.duration_s == pytest.approx(28, abs=0.05)


def test_time_that_goes_back_is_found_at_any_seam(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_PIECE_LETTERS", 200)
    for row in range(20, 28):
        path = write(tmp_path / "of.csv", timestamp=TIME_S - (TIME_S[row] <= TIME_S), AU45_r=0)
        with pytest.raises(LidwatchError, match=f"line {row + 2}: timestamp goes back"):
            lidwatch.analyze(path)
