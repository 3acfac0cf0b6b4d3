"""`--start`, `--end` and `--join`, and which results they may replace."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lidwatch
from lidwatch.errors import LidwatchError
from tests.parts.conftest import write_drive
from tests.support import run_lidwatch


def shifted(table, by_s):
    return table.with_columns(pl.col("^(start|end|time)_s$") + by_s)


@pytest.mark.parametrize("start_s", [20.0, 21.34])
def test_a_part_is_measured_as_if_it_had_been_cut_out(start_s, drive, tmp_path):
    cut = lidwatch.analyze(write_drive(tmp_path / "cut.csv", start_s, 160))
    part = lidwatch.analyze(drive, start=start_s, end="2:40")
    for table in ("frames", "events", "windows", "alerts", "episodes"):
        expected = shifted(getattr(cut, table), start_s)
        assert_frame_equal(getattr(part, table), expected, abs_tol=1e-3)
    totals = part.summary.totals
    assert totals.model_copy(update={"start_s": 0}) == cut.summary.totals
    assert (totals.start_s, totals.end_s) == pytest.approx((start_s, 160))
    assert lidwatch.rescore(part).summary.totals == totals


@pytest.mark.parametrize("zero_s", [0, 35])
def test_a_sleep_across_two_chunks_is_one_closure(zero_s, drive, tmp_path):
    chunks = [
        write_drive(tmp_path / "a.csv", 0, 35),
        write_drive(tmp_path / "b.csv", 35, 180, zero_s),
    ]
    done = run_lidwatch("analyze", *chunks, "--join", "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a"]
    assert_frame_equal(lidwatch.Result(tmp_path / "out/a").events, lidwatch.analyze(drive).events)


def test_a_changed_chunk_is_noticed_and_a_joined_result_is_never_replaced_by_less(tmp_path):
    chunks = [write_drive(tmp_path / "a.csv", 0, 60), write_drive(tmp_path / "b.csv", 60, 120)]

    def run(paths, **options):
        (outcome,) = lidwatch.analyze_many(
            paths, tmp_path / "out", report=False, **options
        ).outcomes
        return outcome.status, outcome.folder.name

    assert run(chunks[0]) == run(chunks, join=True) == ("analysed", "a")
    assert run(chunks, join=True) == ("kept", "a")
    write_drive(chunks[1], 60, 180)
    assert run(chunks, join=True) == run(chunks[0]) == ("analysed", "a")
    kept = [lidwatch.Result(path) for path in sorted((tmp_path / "out").glob("a*"))]
    assert [own.summary.totals.duration_s for own in kept] == [60, 120, 180]


def test_another_session_of_one_file_is_kept_but_a_corrected_start_replaces(drive, tmp_path):
    for start_s, end_s in ((0, 60), (5, 60), (100, 180)):
        lidwatch.analyze(drive, tmp_path / "drive", start=start_s, end=end_s, report=False)
    results = [lidwatch.Result(path) for path in sorted(tmp_path.glob("drive*"))]
    assert [own.summary.totals.start_s for own in results] == [100, 5]


def test_a_whole_result_replaces_a_trial_but_not_the_other_way_round(drive, tmp_path):
    for end_s in (10, None, 20):
        lidwatch.analyze(drive, tmp_path / "drive", end=end_s, report=False)
    results = [lidwatch.Result(path) for path in sorted(tmp_path.glob("drive*"))]
    assert [own.summary.totals.duration_s for own in results] == [20, 180]


def test_calibrating_takes_a_part(drive):
    assert lidwatch.calibrate(drive, start=60, end=90).learnt_from_s == pytest.approx(30, abs=0.2)


def test_mistakes_are_named(drive, sleep_clip):
    with pytest.raises(LidwatchError, match="given twice"):
        lidwatch.analyze([drive, drive])
    with pytest.raises(LidwatchError, match="a table cannot be joined with a video"):
        lidwatch.analyze([sleep_clip, drive])
    with pytest.raises(LidwatchError, match="nothing follows the start"):
        lidwatch.analyze(drive, start="3:00")
    for option, value in (("--start", "1:99"), ("--region", "1,2,3,4"), ("--rotate", 45)):
        run = run_lidwatch("analyze", drive, "--out", drive.parent, option, value)
        assert run.stderr.startswith(f"lidwatch: {option} "), run.stderr
    with pytest.raises(TypeError, match="begin"):
        lidwatch.analyze(drive, begin=3)
