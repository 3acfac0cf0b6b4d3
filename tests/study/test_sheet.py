"""`analyze --sheet`, on made-up tables and on staged footage."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lidwatch
from lidwatch import demo
from lidwatch.demo.staging import write_clip
from lidwatch.errors import LidwatchError
from lidwatch.pipeline import analysis
from tests.parts.conftest import write_drive
from tests.support import run_lidwatch

SHEET = """Person,Session,Recording,Start,End,Markers,Start time,Sync
=a,night,a2/REC1.csv,,,blocks.tsv,,10=110; 2:50=270
=A,Night.,a2/REC2.csv,,,,,
=a,rested,a1/REC1.csv,1:00,,,2026-03-01T09:00:00Z,
b,1,both.csv,,90,,,
b,2,both.csv,90,,,,
"""


@pytest.fixture
def sheet(tmp_path):
    for name in ("a1", "a2"):
        (tmp_path / name).mkdir()
    write_drive(tmp_path / "a1/REC1.csv", closures=[])
    write_drive(tmp_path / "a2/REC1.csv", 0, 35)
    write_drive(tmp_path / "a2/REC2.csv", 35, 180, zero_s=35)
    write_drive(tmp_path / "both.csv")
    (tmp_path / "blocks.tsv").write_text(
        "onset\tduration\ttrial_type\n100\t60\tcity\n220\t60\troad\n"
    )
    (tmp_path / "study.csv").write_text(SHEET)
    return tmp_path / "study.csv"


def test_one_command_gives_tidy_tables(sheet, tmp_path):
    out = tmp_path / "out"
    done = run_lidwatch("analyze", "--sheet", sheet, "--out", out)
    assert done.returncode == 0, done.stderr
    measures, events = (pl.read_csv(out / name) for name in ("measures.csv", "events.csv"))
    night, rested = (lidwatch.Result(out / f"=a-{name}") for name in ("night", "rested"))
    assert measures.columns == ["person", "session", "block", *night.windows.columns, "utc"]
    assert measures["person", "session", "block", "start_s", "end_s"].rows() == [
        ("'=a", "night", "city", 0, 60),
        ("'=a", "night", "road", 120, 180),
        ("'=a", "rested", "recording", 60, 180),
        ("b", "1", "recording", 0, 90),
        ("b", "2", "recording", 90, 180),
    ]
    shut_s = [1.2 + 2.12, 1.2 + 1.62, 2.4, 1.8 + 2.12, 1.8 + 1.62]
    lengths_s = measures["end_s"] - measures["start_s"]
    assert (measures["perclos"] * lengths_s).to_list() == pytest.approx(shut_s, abs=0.01)
    assert measures["utc"][2] == "2026-03-01T09:01:00.000Z"
    closures = events.filter(kind="long_closure", session="night")
    assert closures["block"].to_list() == ["city", "road"]
    assert night.summary.given_profile == rested.summary.profile[0].profile
    assert "We analysed 4 recordings" in (out / "methods.txt").read_text()
    assert "a separate recording in 2 of the recordings" in (out / "methods.txt").read_text()
    exported = lidwatch.export(out / "b-2", "bids", tmp_path / "bids")[0]
    assert exported.name == "sub-b_ses-2_task-drive_events.tsv"
    assert {own.status for own in lidwatch.analyze_study(sheet, out).outcomes} == {"kept"}


def test_corrections_reach_the_studys_tables_and_an_edit_is_kept(sheet, tmp_path):
    out = tmp_path / "out"
    lidwatch.analyze_study(sheet, out, report=False)
    before = pl.read_csv(out / "measures.csv")
    (out / "methods.txt").write_text("In my own words.")
    (tmp_path / "b-2.csv").write_text("kind,start_s,end_s\nlong_closure,,\n")
    lidwatch.rescore_many(out / "b-2", out, labels=tmp_path / "b-2.csv", report=False)
    after = pl.read_csv(out / "measures.csv")
    assert_frame_equal(after.head(4), before.head(4))
    assert before["perclos"][4] - after["perclos"][4] == pytest.approx(1.62 / 90, abs=1e-4)
    assert (out / "methods.kept-1.txt").read_text() == "In my own words."
    lidwatch.analyze_study(sheet, out, report=False)
    assert_frame_equal(pl.read_csv(out / "measures.csv"), after)


def test_a_session_that_says_it_is_rested_comes_before_a_first_one(sheet, tmp_path):
    sheet.write_text(SHEET.replace("b,2,", "b,rested,"))
    batch = lidwatch.analyze_study(sheet, tmp_path / "out", report=False)
    assert batch.notes[0].endswith("baseline: rested.")
    assert lidwatch.Result(tmp_path / "out/b-1").summary.given_profile
    lidwatch.rescore_many(tmp_path / "out", tmp_path / "again", report=False)
    first, again = ((tmp_path / name / "measures.csv").read_text() for name in ("out", "again"))
    assert first == again


def test_a_users_own_file_is_not_replaced(sheet, tmp_path):
    (tmp_path / "events.csv").write_text("mine")
    with pytest.raises(LidwatchError, match="would replace it"):
        lidwatch.analyze_study(sheet, tmp_path)


def test_a_damaged_recording_costs_only_its_session(sheet, tmp_path):
    (tmp_path / "a1/REC1.csv").write_text("time_s,eye\n0,x\n")
    batch = lidwatch.analyze_study(sheet, tmp_path / "out", report=False)
    assert [own.folder.name for own in batch.failures] == ["=a-rested"]
    assert "Person =a has no usable rested session" in batch.notes[0]
    assert pl.read_csv(tmp_path / "out/measures.csv").height == 4


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("Person", "", "it is empty"),
        ("Recording", "lost.mp4", "there is no file"),
        ("Recording", "", "it is empty"),
        ("Recording", "both.csv", "another session's too"),
        ("Start", "soon", "is no time"),
        ("Start", "5:00", "nothing follows the start"),
        ("Start", "-3", "is no time"),
        ("End", "0", "is not after the start"),
        ("Region", "1 2 3", "give four numbers"),
        ("Region", "900 0 100 100", "lies outside the upright picture"),
        ("Stream", "2", "there is no stream 2"),
        ("Stream", "front", "valid integer"),
        ("Rotate", "45", "give 90, 180 or 270"),
        ("Markers", "lost.tsv", "No such file"),
        ("Markers", "both.csv", "no header line"),
        ("Start time", "1.3.2026 9:00", "no date and time in ISO 8601"),
        ("Sync", "12", "is no sync point"),
    ],
)
def test_a_wrong_cell_is_named_before_any_work(
    column, cell, message, sheet, sleep_clip, monkeypatch
):
    monkeypatch.setattr(analysis, "open_recording", pytest.fail)
    row = {"Person": "c", "Session": "1", "Recording": str(sleep_clip)} | {column: cell}
    rows = [pl.read_csv(sheet, infer_schema=False), pl.DataFrame([row])]
    pl.concat(rows, how="diagonal").write_csv(sheet)
    with pytest.raises(LidwatchError, match=f"study.csv, line 7, column {column}: .*{message}"):
        lidwatch.analyze_study(sheet, sheet.with_name("out"))
    assert not sheet.with_name("out").exists()


def test_awkward_footage_gives_the_figures_of_clean_footage(face, tmp_path):
    """Two people share a split view in two chunks, and someone else first sits in one's place."""
    stories = [
        demo.awake(2)
        + demo.closure(0)
        + demo.awake(2)
        + demo.closure(shut_s)
        + demo.awake(4 - shut_s)
        for shut_s in (0, 2)
    ]
    left, right = ([face[number] for number in story] for story in stories)
    lead_in = [np.hstack([left[0], np.roll(face[number], 30, 0)]) for number in demo.awake(2)]
    split_view = lead_in + [np.hstack(pair) for pair in zip(left, right, strict=True)]
    clips = {"left": left, "right": right, "1": split_view[:220], "2": split_view[220:]}
    for name, pictures in clips.items():
        write_clip(tmp_path / f"{name}.mp4", pictures, demo.FPS)
    (tmp_path / "clean.csv").write_text("person,session,recording\na,1,left.mp4\nb,1,right.mp4\n")
    (tmp_path / "real.csv").write_text(
        "person;session;recording;start;region\n"
        "a;1;1.mp4;2;0,0,360,288\na;1;2.mp4\nb;1;1.mp4;0:02;360,0,360,288\nb;1;2.mp4\n"
    )
    clean, real = (
        lidwatch.analyze_study(tmp_path / f"{name}.csv", tmp_path / name, report=False)
        and pl.read_csv(tmp_path / name / "events.csv")
        for name in ("clean", "real")
    )
    assert real["kind"].to_list() == ["blink", "blink", "blink", "long_closure"]
    columns = ["person", "kind", "start_s", "end_s", "closed_s"]
    shifted = real.with_columns(pl.col("start_s", "end_s") - 2)
    assert_frame_equal(shifted[columns], clean[columns], abs_tol=1 / demo.FPS)
