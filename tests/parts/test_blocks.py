"""Markers, and other clocks."""

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import lidwatch
from lidwatch.errors import LidwatchError
from lidwatch.pipeline.markers import read_markers
from tests.support import lid_signal, run_lidwatch, write_table


def markers(folder, text):
    (folder / "markers.csv").write_text(text)
    return folder / "markers.csv"


def test_a_block_on_a_window_has_its_measures(drive, tmp_path):
    path = markers(tmp_path, "onset\tduration\ttrial_type\n120\t60\tlast\n0\t60\t=first\n")
    result = lidwatch.analyze(drive, tmp_path / "out", markers=path)
    assert result.blocks["block"].to_list() == ["last", "=first"]
    assert_frame_equal(result.blocks.drop("block"), result.windows[[2, 0]])
    assert "'=first" in (tmp_path / "out/blocks.csv").read_text()


def test_blocks_are_exact_to_the_frame_and_may_overlap_or_stick_out(drive, tmp_path):
    text = "start_s,end_s,block\n33.5,35.16,a\n0:33.5,0:36.9,b\n170,190,late\n500,600,gone\n"
    result = lidwatch.analyze(drive, markers=markers(tmp_path, text))
    assert result.blocks["perclos"][:2].to_list() == pytest.approx([1 / 1.66, 2.12 / 3.4], abs=1e-3)
    assert result.blocks["coverage"].to_list() == pytest.approx([1, 1, 0.5, 0], abs=2e-3)
    assert result.blocks["perclos"][3] is None
    assert "2 blocks, first late, did not lie within" in result.verdict.notes[0]


def test_a_block_may_last_for_hours(tmp_path):
    time_s = np.arange(0, 3 * 3600, 0.1)
    eye = lid_signal(time_s, [(start_s, 0.2, 1.0, 0.2) for start_s in range(30, 4000, 60)])
    table = write_table(tmp_path / "long.csv", time_s=time_s, eye=eye)
    result = lidwatch.analyze(
        table, markers=markers(tmp_path, "start_s,end_s,block\n0,10800,all\n")
    )
    assert result.blocks["perclos"][0] == result.summary.totals.perclos > 0
    assert result.blocks["drowsiness"][0] is not None


def test_two_sync_points_correct_a_drift(drive, tmp_path):
    """The other clock read 1000 s at the recording's 10 s, and runs 1% fast."""
    path = markers(tmp_path, "onset,duration,trial_type\n1111.1,60.6,last\n")
    options = ("--markers", path, "--sync", "10=1000", "--sync", "2:50=1161.6")
    assert run_lidwatch("analyze", drive, "--out", tmp_path, *options).returncode == 0
    result = lidwatch.Result(tmp_path / "drive")
    assert_frame_equal(result.blocks.drop("block"), result.windows.tail(1), abs_tol=1e-3)
    assert result.blocks["clock_s"][0] == pytest.approx(1111.1)
    assert result.frames["clock_s"][0] == pytest.approx(989.9)


def test_every_table_gains_utc_and_only_scoring_is_done_again(drive, tmp_path):
    path = markers(tmp_path, "start_s,end_s,block\n73,80,a\n")
    lidwatch.analyze_many(drive, tmp_path, report=False)
    batch = lidwatch.analyze_many(
        drive, tmp_path, report=False, markers=path, start_time="2026-03-01T10:00:00+01:00"
    )
    assert batch.outcomes[0].status == "rescored"
    result = lidwatch.rescore(*batch.results)
    assert result.blocks["utc"][0] == "2026-03-01T09:01:13.000Z"
    for name in ("frames", "events", "windows", "alerts", "episodes"):
        table = getattr(result, name)
        first_s = table["time_s" if "time_s" in table.columns else "start_s"]
        since = table["utc"].str.to_datetime(time_zone="UTC").dt.epoch("ms") / 1000 - 1772355600
        assert since.to_list() == pytest.approx(first_s.to_list(), abs=6e-4)
    assert lidwatch.analyze(drive, tmp_path / "drive").blocks is None
    assert [path.name for path in tmp_path.glob("drive/blocks*")] == ["blocks.kept-1.csv"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start_time": "2026-03-01 09:00"}, "names no time zone"),
        ({"start_time": "01/03/2026"}, "is no date and time in ISO 8601"),
        ({"sync": ["10"]}, "is no sync point"),
        ({"sync": ["10=5", "10=6"]}, "Two sync points are at 10 s"),
        ({"sync": [(0, 0), (10, 10_000)]}, "1e.03 times as fast"),
    ],
)
def test_a_wrong_clock_is_refused(options, message, drive):
    with pytest.raises(LidwatchError, match=message):
        lidwatch.analyze(drive, **options)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,5,b", "line 3, column Onset: 'x' is not a number"),
        (",5,b", "line 3, column Onset: it is empty"),
        ("9,,b", "line 3, column Duration: it is empty"),
        ("9,-1,b", "line 3, column Duration: it ends the block before"),
        ("9,1,", "line 3, column Trial type: it is empty"),
        ("1:99,1,b", "line 3, column Onset: '1:99' is no time"),
    ],
)
def test_a_wrong_marker_is_named(row, message, tmp_path):
    with pytest.raises(LidwatchError, match=message):
        read_markers(markers(tmp_path, f"Onset,Duration,Trial type\n0,5,a\n{row}\n"))


def test_markers_as_people_save_them(tmp_path):
    clean = [("7", 1.5, 90.0), ("go", 90.0, 90.0)]
    text = "My blocks\n\nONSET;Duration;trial_type\n[s];[s];\n1,5;88,5;7\n;;\n90;n/a;go\n"
    assert read_markers(markers(tmp_path, text)) == clean
    with xlsxwriter.Workbook(tmp_path / "markers.xlsx") as book:
        sheet, as_time = book.add_worksheet(), book.add_format({"num_format": "h:mm:ss"})
        sheet.write_row(0, 0, ["Block", "Start", "End"])
        for row, (name, start_s, end_s) in enumerate([(7, 1.5, 90), ("go", 90, 90)], 1):
            sheet.write_row(row, 0, [name, start_s])
            sheet.write_number(row, 2, end_s / 86_400, as_time)
    assert read_markers(tmp_path / "markers.xlsx") == clean


def test_a_neon_export_needs_no_options_and_tells_its_time(tmp_path):
    time_s = np.arange(0, 20, 0.005)
    eye = 9 * lid_signal(time_s, [(start_s, 0.1, 0.05, 0.2) for start_s in (3, 8, 13)])
    stamps = 1772355600 * 10**9 + np.rint(time_s * 1e9).astype(np.int64)
    columns = {f"eyelid aperture {side} [mm]": eye for side in ("left", "right")}
    pl.DataFrame({"recording id": "a", "timestamp [ns]": stamps} | columns).write_csv(
        tmp_path / "3d.csv"
    )
    result = lidwatch.analyze(tmp_path / "3d.csv")
    assert result.events["kind"].to_list() == ["blink"] * 3
    assert result.windows["utc"][0] == "2026-03-01T09:00:00.000Z"
