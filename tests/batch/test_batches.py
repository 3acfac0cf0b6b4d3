"""Batches on this machine: failures, reruns, and the index."""

import csv
import os

import pytest

import lidwatch
from lidwatch import LidwatchError, load_settings
from tests.batch.drives import statuses, tables_in, write_drive
from tests.support import run_lidwatch, write_table

HOSTILE = "=1+1 <img src=x onerror=alert(1)> #%"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    root = tmp_path_factory.mktemp("fleet")
    for name, shut_s in {"awake": 0, "nods off": 1.5, HOSTILE: 4}.items():
        write_drive(root / f"in/{name}.csv", shut_s)
    write_table(root / "in/blind.csv", time_s=[0, 0.1, 0.2], eye=[float("nan")] * 3)
    (root / "in/labels.csv").write_text("frame,label\n1,0\n")
    (root / "in/broken.mp4").write_text("no video")
    (root / "out").mkdir()
    (root / "out/index.html").write_text("mine")
    return root, run_lidwatch("analyze", "in", "--out", "out", "--jobs", 2, cwd=root)


def test_a_bad_file_spoils_nothing_else_and_the_exit_status_tells(fleet):
    root, run = fleet
    assert run.returncode == 1
    (complaint,) = run.stderr.splitlines()
    assert "broken.mp4: it is not a video" in complaint
    for words in ("4 analysed", "1 failed", "1 passed over", "Passed over in/labels.csv"):
        assert words in run.stdout
    assert len(list(root.glob("out/*/summary.json"))) == 4
    assert not list(root.glob("out/.*"))


def test_the_table_ranks_by_risk_and_keeps_names_as_text(fleet):
    with (fleet[0] / "out/recordings.csv").open(encoding="utf-8") as file:
        rows = [(r["rank"], r["name"], r["risk"], r["perclos"] != "") for r in csv.DictReader(file)]
    assert rows == [
        ("1", f"'{HOSTILE}.csv", "danger", True),
        ("2", "nods off.csv", "danger", True),
        ("3", "blind.csv", "unknown", False),
        ("4", "awake.csv", "clear", True),
        ("", "broken.mp4", "failed", False),
    ]


def test_the_index_links_to_each_report_and_spares_the_users_own_page(fleet, page):
    root, run = fleet
    assert (root / "out/index.html").read_text() == "mine"
    index = root / "out/lidwatch-index.html"
    assert run.stdout.splitlines()[-1] == str(index)
    page.goto(index.as_uri())
    assert "broken.mp4" in page.inner_text("#failed")
    assert page.locator("img").count() == 0
    page.fill("input", "1+1")
    assert page.locator("tbody a:visible").all_inner_texts() == [f"{HOSTILE}.csv"]
    page.click("tbody a:visible")
    assert page.inner_text("h1") == f"{HOSTILE}.csv"


def test_a_rerun_redoes_only_what_changed(tmp_path):
    names = ("same", "edited", "unfinished", "thinned")
    paths = [write_drive(tmp_path / f"{name}.csv") for name in names]
    for path in paths:
        lidwatch.analyze(path, tmp_path / "out" / path.stem, report=False)
    before = (tmp_path / "out/same/summary.json").stat().st_mtime_ns
    old = paths[1].stat()
    write_drive(paths[1], shut_s=4)
    os.utime(paths[1], ns=(old.st_atime_ns, old.st_mtime_ns))  # the same size and date
    (tmp_path / "out/unfinished/summary.json").unlink()
    (tmp_path / "out/thinned/events.csv").unlink()
    told = []
    batch = lidwatch.analyze_many(
        paths, tmp_path / "out", report=False, progress=lambda *now: told.append(now)
    )
    assert list(statuses(batch).values()) == ["kept", "analysed", "analysed", "rescored"]
    assert [outcome.folder.name in names for outcome in batch.outcomes] == [True, False, True, True]
    assert (tmp_path / "out/same/summary.json").stat().st_mtime_ns == before
    assert batch.recordings["name", "sleep_alerts"].row(0) == ("edited.csv", 1)
    assert told == sorted(told)
    assert told[-1][0] == pytest.approx(told[-1][1])


def test_each_kind_of_change_is_noticed(tmp_path):
    path, weights = write_drive(tmp_path / "drive.csv", 2), tmp_path / "weights"

    def status(overrides=None, **options):
        settings = load_settings(overrides=overrides)
        options = {"report": False} | options
        return (
            lidwatch.analyze_many(path, tmp_path / "out", settings=settings, **options)
            .outcomes[0]
            .status
        )

    assert [status(), status()] == ["analysed", "kept"]
    assert [status({"alerts.sleep_s": 1.5}), status()] == ["rescored", "rescored"]
    profile = lidwatch.calibrate(path)
    assert [status(profile=profile), status(profile=profile), status()] == [
        "rescored",
        "kept",
        "rescored",
    ]
    assert [status(report=True), status()] == ["rescored", "kept"]
    assert status({"input.mouth_column": "jaw"}) == "analysed"
    weights.write_text("one")
    assert status({"tracking.model": weights}) == "analysed"
    weights.write_text("two")
    assert [status({"tracking.model": weights}) for _ in range(2)] == ["analysed", "kept"]


def test_a_folder_that_lidwatch_did_not_make_is_left_alone(tmp_path):
    (own := tmp_path / "out/drive/events.csv").parent.mkdir(parents=True)
    own.write_text("mine")
    (failure,) = lidwatch.analyze_many(
        write_drive(tmp_path / "drive.csv"), tmp_path / "out"
    ).failures
    assert "lidwatch did not make it" in failure.problem
    assert list(own.parent.iterdir()) == [own]
    assert own.read_text() == "mine"


def test_a_lone_result_joins_an_index_that_is_there(tmp_path):
    out = tmp_path / "out"
    assert lidwatch.analyze_many(write_drive(tmp_path / "in/a.csv"), out).index is None
    assert lidwatch.analyze_many(tmp_path / "in", out).index == out / "index.html"
    lidwatch.analyze_many(write_drive(tmp_path / "b.csv"), out)
    assert len((out / "recordings.csv").read_text().splitlines()) == 3
    edited = (out / "recordings.csv").read_text().replace("\n", ",driver\n")
    (out / "recordings.csv").write_text(edited)
    lidwatch.analyze_many(write_drive(tmp_path / "c.csv"), out)
    assert (out / "recordings.csv").read_text() == edited
    assert len((out / "lidwatch-recordings.csv").read_text().splitlines()) == 4


def test_rescoring_needs_no_input_and_gives_what_a_fresh_analysis_would(tmp_path):
    rules = {"windows.length_s": 20}
    for name, shut_s in (("a", 2), ("b", 0)):
        path = write_drive(tmp_path / f"{name}.csv", shut_s)
        for out, overrides in (("old", rules), ("fresh", rules | {"alerts.sleep_s": 1.5})):
            settings = load_settings(overrides=overrides)
            lidwatch.analyze(path, tmp_path / out / name, settings=settings, report=False)
        path.unlink()
    assert tables_in(tmp_path / "old") != tables_in(tmp_path / "fresh")
    run = run_lidwatch(
        "rescore", "old", "--out", "old", "--set", "alerts.sleep_s=1.5", cwd=tmp_path
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert tables_in(tmp_path / "old") == tables_in(tmp_path / "fresh")


@pytest.mark.parametrize(
    ("options", "words"),
    [({"jobs": -1}, "give 1 to"), ({"jobs": 2, "scheduler": "here"}, "exclude each other")],
)
def test_senseless_options_are_refused(tmp_path, options, words):
    with pytest.raises(LidwatchError, match=words):
        lidwatch.analyze_many(tmp_path / "a.mp4", tmp_path / "out", **options)
