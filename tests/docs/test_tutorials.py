"""The tutorials work as they are written."""

import shutil
import subprocess

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.docs.reader import TutorialReader, assert_shows
from tests.studio.user import wait_for_event, wait_until_stored


@pytest.fixture(scope="module")
def study(browser, tmp_path_factory):
    def reject_the_closure(address):
        with browser.new_page() as page:
            page.goto(address)
            wait_for_event(page, "to check")
            page.select_option("#filter", label="long closure")
            wait_for_event(page, "long closure")
            page.locator("#results").get_by_text("p02-rested").click()
            expect(page.locator("h1")).to_have_text("p02-rested")
            wait_for_event(page, "0:37")
            page.keyboard.press("Delete")
            expect(page.locator("#progress-text")).to_contain_text("1 of")
            wait_until_stored(page)

    reader = TutorialReader("tutorial-study.md", tmp_path_factory.mktemp("c"), reject_the_closure)
    reader.follow()
    return reader


def test_the_researcher_ends_with_a_corrected_table_a_figure_and_methods(study):
    before, after = (
        pl.read_csv(study.folder / name / "measures.csv").sort("person", "session", "block")
        for name in ("results", "reviewed")
    )
    changed = after.filter(after["perclos"] != before["perclos"])
    assert changed["person", "session", "block"].rows() == [("p02", "rested", "late")]
    assert (study.folder / "figures/p01-night.pdf").read_bytes().startswith(b"%PDF")
    assert "corrected by labels" in (study.folder / "reviewed/methods.txt").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="Rscript is not installed")
def test_r_reads_the_researchers_table(study):
    at = [language for language, _, _ in study.blocks].index("r")
    (*_, code), (*_, expected) = study.blocks[at : at + 2]
    printed = subprocess.check_output(["Rscript", "-"], input=code, cwd=study.folder, text=True)
    assert_shows(printed, expected)


def test_the_installer_ends_with_a_pilots_report(page, tmp_path):
    def judge_the_episodes(address):
        page.goto(address)
        for done, key in enumerate("ftt"):
            expect(page.locator("#tally")).to_contain_text(f"{done} of 3 reviewed")
            expect(page.locator("#true")).to_be_enabled()
            page.keyboard.press(key)
        expect(page.locator("#tally")).to_contain_text("3 of 3 reviewed")
        expect(page.locator("#saving")).to_contain_text("All decisions are saved")

    reader = TutorialReader("tutorial-cab.md", tmp_path, judge_the_episodes)
    reader.follow()
    assert len(list(reader.folder.glob("shifts/clips/*.mp4"))) == 3
    for name in ("view.jpg", "shifts/camera/report.html", "report/report.html"):
        assert (reader.folder / name).is_file()
