"""`rescore --labels`, against amounts worked out by hand."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lidwatch
from lidwatch.evaluation.evaluate import evaluate
from lidwatch.evaluation.labels import Label, Labels, save_labels
from tests.support import lid_signal, run_lidwatch, write_table

FRAME_S, BLINKS_SHUT_S = 0.02, 36 * 0.1
SECOND = "long_closure,129.02,131.06"


@pytest.fixture(scope="module")
def found(drive):
    result = lidwatch.analyze(drive)
    assert shut_s(result) == pytest.approx(BLINKS_SHUT_S + 2.12 + 1.62, abs=0.01)
    return result


def shut_s(result):
    totals = result.summary.totals
    return totals.perclos * totals.coverage * totals.duration_s


def labels(folder, *rows):
    (folder / "labels.csv").write_text("\n".join(["kind,start_s,end_s", *rows, ""]))
    return folder / "labels.csv"


def test_a_rejected_closure_leaves_every_measure_and_the_automatic_result_stays(found, tmp_path):
    done = run_lidwatch(
        "rescore", found.folder, "--out", tmp_path, "--labels", labels(tmp_path, SECOND)
    )
    assert done.returncode == 0, done.stderr
    result = lidwatch.Result(tmp_path / "drive")
    assert shut_s(found) - shut_s(result) == pytest.approx(2.12, abs=0.005)
    assert result.summary.totals.coverage == found.summary.totals.coverage
    assert result.windows["perclos"][0] == pytest.approx(12 * 0.1 / 60, abs=1e-4)
    assert result.windows["aecs_s"][0] == pytest.approx(0.06, abs=1e-3)
    assert found.windows["aecs_s"][0] == pytest.approx((12 * 0.06 + 0.12) / 13, abs=1e-3)
    assert result.events.filter(kind="long_closure")["review"].to_list() == ["confirmed"]
    assert result.verdict.headline == "The driver had 1 microsleep."
    assert result.summary.automatic_totals == found.summary.totals
    for name in ("events", "windows", "alerts", "frames"):
        kept = (result.folder / f"automatic_{name}.csv").read_bytes()
        assert kept == (found.folder / f"{name}.csv").read_bytes()
    assert "labels.csv corrected this result" in (result.folder / "report.html").read_text()
    assert "corrected by labels" in result.methods
    (exported,) = (own for own in lidwatch.export(result, "bids", tmp_path) if own.suffix == ".tsv")
    assert exported.read_text().count("long_closure") == 1
    assert evaluate([result.folder], [tmp_path / "labels.csv"]).scores["long_closure"].false == 1


@pytest.mark.parametrize(
    ("first", "gained_s", "blinks"),
    [
        (["long_closure,34.02,36.56"], 0, 36),
        (["long_closure,33.02,36.56"], 1, 36),
        (["long_closure,34.02,35.56"], -1, 36),
        (["long_closure,34.02,36.56", "long_closure,53.5,56.5"], 3, 36),
        (["long_closure,34.02,36.56", "long_closure,51.5,53.5"], 2 - 0.1, 35),
    ],
)
def test_shut_time_follows_a_moved_or_added_closure(first, gained_s, blinks, found, tmp_path):
    result = lidwatch.rescore(found, labels=labels(tmp_path, *first, SECOND))
    assert shut_s(result) - shut_s(found) == pytest.approx(gained_s, abs=1.5 * FRAME_S)
    assert result.summary.totals.events["blink"] == blinks


def test_an_artefact_is_unseen_and_changes_nothing_else(found, tmp_path):
    result = lidwatch.rescore(found, labels=labels(tmp_path, "ignore,30.5,40.5"))
    totals = result.summary.totals
    assert totals.coverage == pytest.approx(170 / 180, abs=1e-3)
    assert shut_s(found) - shut_s(result) == pytest.approx(2.12 + 2 * 0.1, abs=0.01)
    assert (totals.events["blink"], totals.events["long_closure"]) == (34, 1)
    assert totals.alerts["fault"] == 0
    assert totals.unseen_s == {"artefact": pytest.approx(10, abs=2 * FRAME_S + 1e-3)}
    assert result.frames.filter(pl.col("time_s").is_between(31, 40))["eye_openness"].count() == 0


def test_an_artefact_does_not_save_a_false_closure_that_it_touches(found, tmp_path):
    result = lidwatch.rescore(found, labels=labels(tmp_path, "ignore,33,34.3", SECOND))
    assert result.summary.totals.events["long_closure"] == 1


def test_labels_of_another_recording_are_refused(found, tmp_path):
    events = [Label(kind="blink", start_s=2, end_s=2.3)]
    other = Labels(
        video="drive.csv", content_id="other", duration_s=180, watched_s=None, events=events
    )
    save_labels(other, tmp_path / "drive.labels.json")
    with pytest.raises(lidwatch.LidwatchError, match="made on another recording"):
        lidwatch.rescore(found, labels=tmp_path)


def test_a_decision_that_is_undone_is_taken_back(found, tmp_path):
    path, corrected = tmp_path / "drive.labels.json", found
    _, start_s, end_s, *_ = found.events.filter(kind="long_closure").row(0)
    for status, closures in (("rejected", 1), ("undecided", 2)):
        events = [Label(kind="long_closure", start_s=start_s, end_s=end_s, status=status)]
        save_labels(Labels(video="drive.csv", duration_s=180, watched_s=None, events=events), path)
        corrected = lidwatch.rescore(corrected, tmp_path / "drive", labels=path, report=False)
        assert corrected.summary.totals.events["long_closure"] == closures
    assert corrected.verdict == found.verdict
    assert not list(corrected.folder.glob("automatic*"))


def test_blink_labels_leave_long_closures_alone(found, tmp_path):
    path = labels(tmp_path, "blink,2.0,2.3", "blink,34.1,36.5", "blink,60.5,60.7")
    result = lidwatch.rescore(found, labels=path)
    assert result.events["kind", "review"].rows() == [
        ("blink", "moved"),
        ("long_closure", None),
        ("blink", "added"),
        ("long_closure", None),
    ]
    assert shut_s(result) == pytest.approx(0.1 + 2.12 + 1.62, abs=0.01)


def test_a_labelled_yawn_excuses_its_shut_eyes(found, tmp_path):
    result = lidwatch.rescore(found, labels=labels(tmp_path, "yawn,33.5,37"))
    assert result.episodes.filter(cause="closure")["start_s"].round().to_list() == [129]
    assert result.events.filter(kind="long_closure")["reason"].to_list() == ["yawn", None]


def test_labels_outlast_rescoring_and_analysing_again(drive, tmp_path):
    folder = lidwatch.analyze(drive, tmp_path / "drive", report=False).folder
    totals = lidwatch.rescore(folder, folder, labels=labels(tmp_path, SECOND)).summary.totals
    assert totals.events["long_closure"] == 1
    assert lidwatch.rescore(folder).summary.totals == totals
    assert lidwatch.analyze_many(drive, tmp_path).outcomes[0].status == "kept"
    assert lidwatch.analyze(drive, folder, start=20).summary.totals.events["long_closure"] == 1
    assert not list(folder.glob("*kept*"))


@given(st.lists(st.booleans(), min_size=6, max_size=6))
def test_rejecting_any_closures_takes_off_just_their_shut_time(tmp_path_factory, are_kept):
    folder, time_s = tmp_path_factory.mktemp("any"), np.arange(0, 40, 1 / 30)
    eye = lid_signal(time_s, [(3 + 6 * at, 0.1, 0.6 + 0.3 * at, 0.3) for at in range(6)])
    before = lidwatch.analyze(write_table(folder / "eye.csv", time_s=time_s, eye=eye))
    kept = before.events.filter(are_kept)
    rows = [f"long_closure,{start_s},{end_s}" for start_s, end_s in kept["start_s", "end_s"].rows()]
    after = lidwatch.rescore(before, labels=labels(folder, "long_closure,,", *rows))
    assert shut_s(after) == pytest.approx(kept["closed_s"].sum(), abs=2e-3)
    assert after.events["start_s"].equals(kept["start_s"])
