"""The report's words, from made-up measurements of a known strength."""

import re

import numpy as np
import polars as pl
import pytest

from lidwatch.analysis.measures.drowsiness import TERMS
from lidwatch.errors import LidwatchError
from lidwatch.study.validation.conclusions import conclude
from lidwatch.study.validation.ddaw import Run
from lidwatch.study.validation.findings import tables_of
from lidwatch.study.validation.measuring import MEASURES, WHOLE, Measurements
from lidwatch.study.validation.report import write_report
from lidwatch.study.validation.terms import MEASURE_TERMS

NOTE = "<i>p9</i> / night was left out, as it has no video."


def study(people, slow_epochs=None, effect=0.6):
    """Five epochs a session. Reactions are slow in `slow_epochs` of the nights', or in all."""
    found, random = Measurements(notes=[NOTE]), np.random.default_rng(0)
    for person in range(people):
        for session, is_rested in (("rested2", True), ("night", False)):
            names = {"person": f"<b>p{person}", "session": session, "rested": is_rested}
            rows = []
            for at in range(5):
                is_slow = not is_rested and person * 5 + at < (slow_epochs or np.inf)
                rt_ms = 300 + 300 * is_slow + random.uniform(0, 20)
                score = 0.45 + effect * (is_slow - 0.5) + random.uniform(0, 0.1)
                rows.append(
                    dict.fromkeys((*MEASURES, *TERMS), np.nan)
                    | {"drowsiness": score, "perclos_without_blinks": 1e-17 * is_slow}
                    | {"harmonic_mean_rt_ms": rt_ms, "mean_speed_per_s": 1000 / rt_ms}
                )
            means = {name: np.mean([row[name] for row in rows]) for name in rows[0].keys() - TERMS}
            for task, hidden in (("pvt", ()), (WHOLE, ("harmonic_mean_rt_ms", "mean_speed_per_s"))):
                own = names | {"task": task} | dict.fromkeys(hidden, np.nan)
                found.epochs += [row | own for row in rows]
                found.sessions.append(means | own)
            rating, alerts_s = (3, []) if is_rested else (8, [200])
            found.runs.append(Run(names["person"], is_rested, 600, 0, [(600, rating)], alerts_s))
    return found


def shown(page, found, out):
    write_report(out, "trial", found, 60)
    page.goto((out / "report.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    return page.inner_text("main")


def test_the_page_opens_with_the_finding_and_the_notes_in_plain_words(page, tmp_path):
    page.set_viewport_size({"width": 1366, "height": 650})
    text = shown(page, study(10), tmp_path)
    assert "higher in epochs of slow reactions" in page.inner_text("#finding h2")
    assert "reaction speed in the PVT fell as their score rose" in page.inner_text("#finding")
    assert page.inner_text("#notes li") == NOTE
    assert page.locator("#notes li").bounding_box()["y"] < 650
    assert "Taken as rested: “rested2” (10 sessions)" in text
    assert "<b>p0\trested2\tnight" in text
    assert page.locator("#classes .legendtext").all_text_contents() == [
        "Epochs of quick reactions (50)",
        "Epochs of slow reactions (50)",
    ]
    assert "6.0 an hour" in text
    assert "reached" in page.inner_text("#ddaw")
    before_key, key = text.split("\nKey\n")
    assert not re.search(r"\w_\w", before_key)
    assert "mean_speed_per_s" in key
    page.set_viewport_size({"width": 390, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 390")


def test_a_small_study_claims_nothing(page, tmp_path):
    text = shown(page, study(3), tmp_path).split("\nKey\n")[0]
    assert "too little data" in page.inner_text("#finding h2")
    assert not re.search(r"AUC|an hour|reached|\d to [−\d]", text)
    assert page.locator("#outcome .point").count() == 6
    assert not pl.read_csv(tmp_path / "roc.csv")["enough_data"].any()


@pytest.mark.parametrize("slow_epochs", [3, 25])
def test_few_slow_epochs_or_those_of_few_people_give_no_area(slow_epochs):
    conclusion = conclude(tables_of(study(10, slow_epochs)))
    assert "pvt" not in [claim.target for claim in (conclusion.main, *conclusion.others)]
    assert f"{slow_epochs} epochs of" in conclusion.gaps[0]


@pytest.mark.parametrize(
    ("effect", "level", "words"), [(0, "unknown", "does not show"), (-0.6, "warning", "lower in")]
)
def test_a_score_that_fails_is_said_to(effect, level, words):
    conclusion = conclude(tables_of(study(8, effect=effect)))
    assert words in conclusion.main.statement
    assert {claim.level for claim in (conclusion.main, *conclusion.others)} == {level}


def test_rounding_dust_is_no_finding():
    tables = tables_of(study(6))
    assert tables["epochs"]["perclos_without_blinks"].max() == 0
    for stem in ("roc", "correlations", "deprivation"):
        assert "perclos_without_blinks" not in tables[stem].write_csv()


def test_every_measure_has_a_plain_name():
    assert set(MEASURES) == set(MEASURE_TERMS)


def test_a_study_with_every_session_left_out_says_why(tmp_path):
    with pytest.raises(LidwatchError, match="has no video"):
        write_report(tmp_path, "trial", Measurements(notes=[NOTE]), 60)
