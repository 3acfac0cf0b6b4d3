"""A made-up study: each deprived session has heavy lids and slow reactions in its second minute."""

import shutil

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from typer.testing import CliRunner

import lidwatch
from lidwatch.cli.app import app
from lidwatch.errors import LidwatchError
from lidwatch.settings import Settings, load_settings
from lidwatch.study.sessions import read_study
from lidwatch.study.validation.measuring import as_table, measure_study
from tests.support import lid_signal, write_table

PEOPLE = ("=1+1", "<img src=x onerror=alert(1)>", "c", "d")
OFFSET_S = 20.5
HEADER = ["Person", "Session", "Recording", "Task log", "Rating", "Clock offset (s)"]
ROWS = [
    [person, name, f"{at}-{session}.csv", f"{at}-{session}.pvt.tsv", rating, OFFSET_S]
    for at, person in enumerate(PEOPLE)
    for session, name, rating in ((1, "rested", 2 + at % 2), (2, "night", 8))
]


def command(*arguments):
    result = CliRunner().invoke(app, ["study", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def write_sheet(path, rows=ROWS, header=HEADER):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    time_s, onsets_s = np.arange(0, 205, 0.05), np.arange(0.0, 180, 4)
    for at in range(len(PEOPLE)):
        for session in (1, 2):
            is_heavy = (session == 2) & (onsets_s >= 60) & (onsets_s < 120)
            closures = [
                (OFFSET_S + onset_s, 0.1, (0.8 if heavy else 0.05) * random.uniform(0.8, 1.2), 0.2)
                for onset_s, heavy in zip(onsets_s, is_heavy, strict=True)
            ]
            eye = (8 + at) * lid_signal(time_s, closures)
            write_table(folder / f"{at}-{session}.csv", time_s=time_s, eye=eye)
            rt_s = np.where(is_heavy, 0.7, 0.28) + random.uniform(0, 0.05, len(onsets_s))
            write_table(folder / f"{at}-{session}.pvt.tsv", onset=onsets_s, response_time=rt_s)
    write_sheet(folder / "study.csv")
    return folder


@pytest.fixture(scope="module")
def out(folder):
    command("validate", folder / "study.csv", "--out", folder / "out")
    return folder / "out"


def test_epochs_follow_the_task_through_its_clock_offset(out):
    epochs = pl.read_csv(out / "epochs.csv").filter(person="c", session="night", task="pvt")
    assert epochs["start_s"].to_list() == [20, 80, 140]
    assert epochs["lapses"].to_list() == [0, 15, 0]
    assert epochs["long_closures_per_min"].to_list() == pytest.approx([0, 15, 0])


def test_the_tables_find_what_was_put_in(out):
    correlations = pl.read_csv(out / "correlations.csv")
    (pair,) = correlations.filter(level="session", measure="perclos", outcome="lapses").to_dicts()
    assert pair["r"] > 0.99
    assert pair["p"] < pair["p_fdr"] < pair["p_holm"]
    assert pair["degrees_of_freedom"] == 3
    assert pl.read_csv(out / "roc.csv").filter(target="pvt", measure="drowsiness")["auc"][0] == 1
    assert pl.read_csv(out / "deprivation.csv").filter(variable="kss")["difference"][0] == 5.5
    assert pl.read_csv(out / "alerts.csv")["alerts"].to_list() == [0, 4]
    assert pl.read_csv(out / "ddaw.csv")["sensitivity"].to_list() == [1] * 4


def test_later_sessions_use_the_rested_profile(out):
    rested, night = (lidwatch.Result(out / "results" / f"c-{name}") for name in ("rested", "night"))
    assert night.summary.given_profile == rested.summary.profile[0].profile


def test_names_stay_text_and_the_charts_are_drawn(out, page):
    assert pl.read_csv(out / "sessions.csv")["person"][0] == "'=1+1"
    page.goto((out / "report.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    assert page.locator(".js-plotly-plot").count() == 2
    assert "100.0%" in page.inner_text("main")


def test_only_what_changed_is_analysed_again(folder, out, tmp_path):
    def stamps():
        return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("*/*/summary.json")}

    before = stamps()
    shutil.copyfile(folder / "2-2.csv", tmp_path / "copy")
    shutil.copyfile(tmp_path / "copy", folder / "2-2.csv")
    measure_study(read_study(folder / "study.csv"), out, Settings())
    assert [name for name, stamp in stamps().items() if stamp != before[name]] == ["c-night"]


def test_workers_give_the_same_rows(folder, out):
    sessions = read_study(folder / "study.csv")
    alone, shared = (measure_study(sessions, out, Settings(), jobs=jobs) for jobs in (1, 2))
    assert as_table(shared.epochs).equals(as_table(alone.epochs))


def test_a_fitted_model_can_be_used(folder, out):
    assert "4 and 20 epochs of 4 people" in command("fit", folder / "study.csv", "--out", out)
    settings = load_settings(overrides={"windows.drowsiness_model": out / "drowsiness_model.json"})
    rested, night = (
        lidwatch.analyze(folder / name, settings=settings).summary.totals.alerts["drowsy"]
        for name in ("0-1.csv", "0-2.csv")
    )
    assert (rested, night) == (0, 1)


def test_one_session_makes_a_report_but_no_model(folder, tmp_path):
    sheet = write_sheet(folder / "one.csv", ROWS[3:4])
    command("validate", sheet, "--out", tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "Person &lt;img src=x onerror=alert(1)&gt; has no usable rested session" in page
    with pytest.raises(LidwatchError, match="Fitting needs 3 people"):
        command("fit", sheet, "--out", tmp_path)


def facts(sessions):
    return [
        (
            own.person,
            own.name,
            own.chunks,
            own.is_rested,
            [log.rows.write_csv() for _, log in own.logs],
        )
        for own in sessions
    ]


def test_sheets_from_excel_read_like_a_clean_one(folder):
    rows = [["Sleep study"], [], [name.upper() for name in HEADER], *ROWS]
    with xlsxwriter.Workbook(folder / "study.xlsx", {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    text = "".join(";".join(map(str, row)) + "\r\n" for row in rows).replace("20.5", "20,5")
    (folder / "german.csv").write_text(text + ";;;;;\r\n", encoding="utf-8-sig", newline="")
    clean = facts(read_study(folder / "study.csv"))
    assert facts(read_study(folder / "study.xlsx")) == clean
    assert facts(read_study(folder / "german.csv")) == clean


def test_a_folder_needs_no_sheet(folder):
    found = [(own.person, own.name, own.is_rested, len(own.logs)) for own in read_study(folder)]
    assert found == [(person, name, name == "1", 1) for person in "0123" for name in "12"]


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (0, "", "it is empty"),
        (2, "lost.mp4", "there is no file"),
        (2, "0-1.csv", "another session's too"),
        (3, "lost.txt", "no such file"),
        (3, "0-1.pvt.tsv", "another session's too"),
        (4, 11, "rating is 11"),
        (5, "late", "not a number"),
    ],
)
def test_a_wrong_row_is_named(column, cell, message, folder, out):
    rows = [ROWS[0], [*ROWS[1][:column], cell, *ROWS[1][column + 1 :]]]
    sheet = write_sheet(folder / "wrong.csv", rows)
    with pytest.raises(LidwatchError, match=f"wrong.csv, line 3.*{message}"):
        measure_study(read_study(sheet), out, Settings())


def test_a_bad_session_is_left_out_and_named(folder, out, tmp_path):
    (folder / "broken.mp4").write_bytes(b"no video")
    (folder / "empty.tsv").write_text("onset,response_time\n")
    shutil.copyfile(folder / "0-1.csv", folder / "spare.csv")
    rows = [
        *ROWS[4:6],
        ["e", "rested", "broken.mp4", "", 3, ""],
        ["f", "rested", "", "", 3, ""],
        ["g", "rested", "spare.csv", "empty.tsv", "", ""],
        [*ROWS[6][:5], 20_500],
    ]
    command("validate", write_sheet(folder / "bad.csv", rows), "--out", tmp_path)
    sessions = pl.read_csv(tmp_path / "sessions.csv")
    assert sessions.filter(task="pvt")["person"].to_list() == ["c", "c"]
    page = (tmp_path / "report.html").read_text()
    assert all(f"{person} / rested was left out" in page for person in "efg")
    assert "It was left out. Check the clock offset" in page


def test_a_task_that_outlasts_its_recording_is_partly_unseen(folder, out):
    sheet = write_sheet(folder / "late.csv", [[*ROWS[4][:5], 85]])
    found = measure_study(read_study(sheet), out, Settings())
    assert found.sessions[0]["coverage"] == pytest.approx(120 / 177, abs=0.01)
    assert "The rest counts as unseen" in found.notes[0]


def test_a_break_is_no_time_on_task(folder, out):
    onsets_s = np.r_[0:60:4, 105:165:4].astype(float)
    write_table(folder / "break.tsv", onset=onsets_s, response_time=0.3 + 0 * onsets_s)
    sheet = write_sheet(folder / "break.csv", [["c", "rested", "2-1.csv", "break.tsv", "", 0]])
    epochs = as_table(measure_study(read_study(sheet), out, Settings()).epochs).filter(task="pvt")
    assert epochs["start_s", "end_s"].rows() == [(0, 57), (105, 162)]


@pytest.mark.parametrize(
    ("name", "is_rested"),
    [("rested2", True), ("Baseline B", True), ("S01", True), ("restricted", False), ("10", False)],
)
def test_a_rested_session_is_known_by_its_name(name, is_rested, folder):
    sheet = write_sheet(folder / "named.csv", [["c", name, *ROWS[4][2:]]])
    assert read_study(sheet)[0].is_rested == is_rested


def test_a_pebl_log_is_not_aligned_without_an_offset(folder, out):
    (folder / "pebl.csv").write_text("sub,ISI,abstime,rt\n1,2000,0,250\n1,2000,90000,260\n")
    sheet = write_sheet(folder / "unaligned.csv", [["c", "rested", "2-1.csv", "pebl.csv", "", ""]])
    found = measure_study(read_study(sheet), out, Settings())
    assert {row["task"] for row in found.epochs} == {"recording"}
    assert found.sessions[0]["trials"] == 2
    assert "no clock offset" in found.notes[0]


def test_other_tasks_and_unseen_eyes_make_a_report(folder, tmp_path):
    time_s, random, rows = np.arange(0, 180, 0.1), np.random.default_rng(0), []
    write_table(folder / "unseen.csv", time_s=time_s, eye=np.nan * time_s)
    for at, (person, session, recording, *_) in enumerate(ROWS):
        lane_m, angle_deg = random.normal(0, 0.1 + at % 2 / 10, (2, len(time_s)))
        drive = write_table(tmp_path / f"{at}.csv", t=time_s, y=lane_m, steering_angle=angle_deg)
        gonogo = tmp_path / f"{at}.tsv"
        trials = (f"{5 * n},{'no' * (n % 2)}go,{random.choice([0, 0.4])}\n" for n in range(36))
        gonogo.write_text("onset,trial_type,rt\n" + "".join(trials))
        recording = recording if at else "unseen.csv"
        rows += [[person, session, recording, log, "", 0] for log in (drive, gonogo)]
    sheet = write_sheet(folder / "mixed.csv", rows)
    output = command("validate", sheet, "--out", tmp_path, "--time-column=t", "--lane-column=y")
    assert "the eyes were seen for only 0%" in output
    correlations = pl.read_csv(tmp_path / "correlations.csv").filter(level="session")
    assert correlations.filter(measure="perclos", outcome="lane_position_sd_m")["r"][0] > 0.9
    assert "first_half_d_prime" in correlations["outcome"]


def test_a_users_own_files_are_not_replaced(folder, tmp_path):
    (tmp_path / "sessions.csv").write_text("mine")
    with pytest.raises(LidwatchError, match="would replace it"):
        command("validate", folder / "study.csv", "--out", tmp_path)
