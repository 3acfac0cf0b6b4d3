import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lidwatch.pilot.reviewing import make_app
from lidwatch.serving import serving
from tests.pilot.support import PLANTED, cut_off, judge, rows, stored
from tests.support import run_lidwatch

SAVED = "All decisions are saved."
NOTHING = ["unreviewed"] * 9
expect.set_options(timeout=60_000)


@contextmanager
def reviewing(*paths):
    with serving(make_app(paths), "review") as site:
        yield site.address


@contextmanager
def review_command(*paths):
    command = [sys.executable, "-m", "lidwatch", "review", *map(str, paths), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def press(page, key):
    expect(page.locator("#true")).to_be_enabled()
    page.keyboard.press(key)


def expect_saved(page):
    expect(page.locator("#saving")).to_have_text(SAVED)


def is_post(request):
    return request.method == "POST"


def answer_only_decisions(route):
    route.continue_() if is_post(route.request) else route.abort()


def test_a_staged_pilot_is_reviewed_and_gives_the_rates_worked_out_by_hand(boxes, page, tmp_path):
    clips = []
    with review_command(boxes) as address:
        page.goto(address)
        for number, judgement in enumerate(PLANTED):
            expect(page.locator("#tally")).to_contain_text(f"{number} of 9 reviewed")
            page.wait_for_function("document.querySelector('video').currentTime > 0.05")
            clips.append(page.request.get(page.locator("video").evaluate("own => own.src")).body())
            if number == 2:
                expect(page.locator("#kind")).to_have_text("sleep")
                expect(page.locator("#means-true")).to_contain_text("shut for about 3 s or more")
            if number == 6:
                expect(page.locator("#means-true")).to_contain_text("could not be seen")
            if number % 2:
                page.click(f"#{judgement}")
            else:
                press(page, judgement[0])
        expect(page.locator("#ending")).to_contain_text("Every episode is reviewed.")
        expect_saved(page)
    made = sorted(boxes.rglob("*.mp4"), key=lambda path: (path.parent, path.stat().st_mtime_ns))
    assert clips == [path.read_bytes() for path in made]

    moved, out = boxes.rename(tmp_path / "office"), tmp_path / "report"
    run = run_lidwatch(
        "pilot", moved, "--out", out, "--time-zone", "UTC", "--try", "alerts.sleep_s=2"
    )
    assert run.returncode == 0, run.stderr
    # 4 false in 120 s. The exact limits of a count of 4 are 1.090 and 10.242.
    headline = "There were 120 false alerts per driving hour (95% interval 33–307)"
    assert run.stdout.startswith(headline)
    assert "With alerts.sleep_s=2: true 5 kept and 0 dropped; false 4 kept" in run.stdout
    rates = {(row["box"], row["light"], row["kind"]): row for row in rows(out / "rates.csv")}
    by_hand = {  # seconds driven and seen, true, false
        ("(all)", "all", "all"): (120, 104, 5, 4),
        ("(all)", "all", "microsleep"): (120, 104, 2, 4),
        ("(all)", "all", "sleep"): (120, 104, 1, 0),
        ("(all)", "all", "fault"): (120, 104, 2, 0),
        ("truck-1", "all", "all"): (66, 66, 2, 1),
        ("truck-2", "all", "all"): (18, 18, 1, 1),
        ("van", "all", "all"): (36, 20, 2, 2),
        ("(all)", "day", "all"): (96, 80, 4, 3),
        ("(all)", "night", "all"): (24, 24, 1, 1),
    }
    for part, (driven_s, seen_s, true, false) in by_hand.items():
        row = {name: float(cell) for name, cell in list(rates[part].items())[3:]}
        assert row["driven_h"] * 3600 == pytest.approx(driven_s, abs=0.05)
        assert row["seen_h"] * 3600 == pytest.approx(seen_s, abs=1)
        for name, count in (("true", true), ("false", false)):
            assert row[name] == count
            assert row[f"{name}_per_h_at_least"] == pytest.approx(count * 3600 / driven_s, rel=2e-3)
            assert row[f"{name}_per_h_at_most"] == row[f"{name}_per_h_at_least"]
    assert float(rates["(all)", "all", "all"]["false_per_h_high"]) == pytest.approx(307.2, abs=0.3)

    trials = {row.pop("trial"): row for row in rows(out / "thresholds.csv")}
    changes = {
        name: {
            column: int(cell) for column, cell in row.items() if cell != trials["as set"][column]
        }
        for name, row in trials.items()
    }
    assert {name: cell for name, cell in trials["as set"].items() if cell != "0"} == {
        "true_kept": "5",
        "false_kept": "4",
    }
    assert changes["alerts.microsleep_s=1.5"] == {"false_kept": 0, "false_dropped": 4}
    assert changes["alerts.fault_s=10"] == {"true_kept": 3, "true_dropped": 2}
    assert changes["alerts.sleep_s=2"] == {"other_kind": 2}

    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((out / "report.html").as_uri())
    expect(page.locator(".verdict")).to_contain_text(headline)
    expect(page.locator(".verdict")).to_contain_text("With alerts.microsleep_s=1.5, 4 false")
    expect(page.locator("#boxes tr", has_text="van")).to_contain_text("200 (24–722)")
    expect(page.locator("main")).to_contain_text("18:00 to 6:00 in UTC")
    assert page.locator("#notes, img, video, script").count() == 0
    assert len(fetched) == 1


def test_the_next_unreviewed_comes_first_and_undo_goes_back(boxes, page):
    judge(boxes, ["false", "true"])
    for name in ("long", "long-2"):  # a power cut costs neither the decisions nor the clips
        cut_off(boxes / "north/truck-1" / name, 1)
    with reviewing(boxes) as address:
        page.goto(address)
        expect(page.locator("#kind")).to_have_text("sleep")
        expect(page.locator("video")).to_be_visible()
        press(page, "u")
        expect(page.locator("#facts")).to_contain_text("truck-2")
        expect_saved(page)
        assert stored(boxes / "north/truck-1/long-2") == ["unsure"]
        page.keyboard.press("Control+z")
        expect(page.locator("#kind")).to_have_text("sleep")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#true")).to_have_attribute("aria-pressed", "true")
        press(page, "f")
        page.click("#undo")
        expect(page.locator("#tally")).to_have_text("2 of 9 reviewed: 1 true, 1 false, 0 unsure")
        expect_saved(page)
    assert stored(boxes) == ["false", "true", *NOTHING[2:]]


def test_a_held_key_or_a_double_click_decides_one_episode(boxes, page):
    with reviewing(boxes) as address:
        page.goto(address)
        for _ in range(2):
            expect(page.locator("#true")).to_be_enabled()
            page.keyboard.down("f")
        page.keyboard.up("f")
        page.keyboard.press("Alt+t")
        page.dblclick("#true")
        expect(page.locator("#true")).to_be_enabled()
        page.keyboard.press("Space")
        page.route("**/api/episodes/*", answer_only_decisions)  # the next episode never comes
        page.keyboard.type("uuu")
        expect_saved(page)
    assert stored(boxes) == ["false", "true", "unsure", *NOTHING[3:]]


def test_without_a_clip_it_says_so_and_shows_the_eyes(boxes, page):
    shutil.rmtree(boxes / "north/truck-1/clips")
    for clip in (boxes / "north/truck-2/clips").iterdir():
        clip.write_bytes(b"cut short")
    judge(boxes, ["false", "true"])
    with reviewing(boxes) as address:
        page.goto(address)
        expect(page.locator("#no-clip")).to_contain_text("This episode has no clip.")
        assert page.locator("#trace path").bounding_box()["height"] > 100
        key = page.evaluate("fetch('/api/episodes').then(own => own.json())")["episodes"][2]["key"]
        trace = page.evaluate(f"fetch('/api/episodes/{key}').then(own => own.json())")["trace"]
        shut_s = [time_s for time_s, openness in trace["points"] if openness < 0.2]
        assert (min(shut_s), max(shut_s)) == pytest.approx((0, 3.7), abs=0.2)  # past the rollover
        press(page, "t")
        expect(page.locator("#no-clip")).to_contain_text("cannot be played")
        expect_saved(page)
    entries = json.loads((boxes / "north/truck-1/long/decisions.json").read_text())["decisions"]
    assert [entry["saw_clip"] for entry in entries] == [True, True, False]


def test_a_dropped_reply_is_asked_for_again_and_counts_once(boxes, page):
    dropped = []

    def drop_first_reply(route):
        if is_post(route.request) and not dropped:
            dropped.append(route.fetch().status)
            route.abort()
        else:
            route.continue_()

    with reviewing(boxes) as address:
        page.route("**/api/episodes/*", drop_first_reply)
        page.goto(address)
        press(page, "f")
        press(page, "t")
        expect_saved(page)
    entries = json.loads((boxes / "north/truck-1/long/decisions.json").read_text())["decisions"]
    assert dropped == [200]
    assert [(own["episode"], own["judgement"]) for own in entries] == [(1, "false"), (2, "true")]


def test_a_decision_outlives_a_kill_and_its_tab_and_goes_to_no_other_pilot(boxes, browser):
    with browser.new_context() as context:
        page = context.new_page()
        with review_command(boxes / "van") as address:
            page.goto(address)
            press(page, "f")
            expect_saved(page)
            expect(page.locator("#true")).to_be_enabled()
        press(page, "t")
        expect(page.locator("#saving")).to_contain_text("1 not saved yet")
        port = int(re.search(r":(\d+)/", address)[1])
        with serving(make_app([boxes / "north"]), "review", port):
            expect(page.locator("#saving")).to_contain_text("serves other folders")
            page.close()
            (page := context.new_page()).goto(address)
            expect(page.locator("#tally")).to_contain_text("0 of 5 reviewed")
        with serving(make_app([boxes]), "review", port):
            page.reload()
            expect(page.locator("#tally")).to_contain_text("2 of 9 reviewed")
            expect_saved(page)
    assert stored(boxes) == [*NOTHING[:5], "false", "true", *NOTHING[7:]]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
def test_a_full_disk_is_told_and_loses_nothing(boxes, page, monkeypatch):
    judge(boxes, ["false"])
    with reviewing(boxes) as address:
        page.goto(address)
        with monkeypatch.context() as patch:
            write = Path.write_bytes
            patch.setattr(Path, "write_bytes", lambda _, content: write(Path("/dev/full"), content))
            press(page, "t")
            expect(page.locator("#saving")).to_contain_text("No space left on device")
            assert stored(boxes) == ["false", *NOTHING[1:]]
        expect_saved(page)
    assert stored(boxes) == ["false", "true", *NOTHING[2:]]


@pytest.mark.parametrize(("choice", "kept"), [("Use mine", "true"), ("Keep theirs", "false")])
def test_two_reviews_of_one_episode_overwrite_nothing_unasked(boxes, page, choice, kept):
    with reviewing(boxes) as address:
        page.goto(address)
        expect(page.locator("#true")).to_be_enabled()
        judge(boxes, ["false"])
        press(page, "t")
        expect(page.locator("#conflicts")).to_contain_text("another tab had made it false")
        assert stored(boxes)[0] == "false"
        page.get_by_text(choice).click()
        expect_saved(page)
        expect(page.locator("#list em").first).to_have_text(kept)
    assert stored(boxes) == [kept, *NOTHING[1:]]
