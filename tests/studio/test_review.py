import csv
import shlex
import shutil
import signal
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from lidwatch import Result, analyze, rescore_many
from lidwatch.errors import LidwatchError
from lidwatch.evaluation.evaluate import evaluate
from lidwatch.evaluation.labels import Label, Marked, load_labels
from lidwatch.serving import serving
from lidwatch.sources.video import open_video
from lidwatch.store.tables import join
from lidwatch.studio.changes import EventChange
from lidwatch.studio.review import Review, ReviewedResult
from lidwatch.studio.review_app import make_review_app
from tests.studio.user import go_to, running, wait_for_event, wait_until_stored
from tests.support import lid_signal, run_lidwatch, write_table

RELEASED = Path(__file__).parents[1] / "released/0.1.0"


def table_result(folder, closures, duration_s=30):
    time_s = np.arange(0, duration_s, 0.02)
    folder.parent.mkdir(exist_ok=True)
    path = folder.parent.parent / f"{folder.name}.csv"
    write_table(path, time_s=time_s, eye=lid_signal(time_s, closures))
    return analyze(path, folder, report=False)


def blinks_result(folder, confidences):
    """A blink every 5 s, with the confidences that the test needs."""
    table_result(folder, [(5 * (at + 1), 0.1, 0.1, 0.1) for at in range(len(confidences))])
    rows = list(csv.DictReader((folder / "events.csv").read_text().splitlines()))
    with (folder / "events.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(
            row | {"confidence": own} for row, own in zip(rows, confidences, strict=True)
        )
    return folder


def labels_in(folder):
    return load_labels(folder / f"{folder.name}.labels.json")


def statuses(folder):
    labels = ReviewedResult(folder).proposals().added_to(labels_in(folder))
    return [label.status[0] for label in labels.events]


def decide(reviewed, number, status):
    event = reviewed.label_file.read(reviewed.proposals()).events[number]
    after = event.model_copy(update={"status": status})
    change = EventChange(field="events", before=event, after=after)
    reviewed.label_file.change(change, reviewed.proposals())


def wait_for(page, name, text):
    expect(page.locator("h1")).to_have_text(name)
    wait_for_event(page, text)


@pytest.fixture
def study(tmp_path):
    blinks_result(tmp_path / "study/ann", [0.9, 0.6, 0.99])
    blinks_result(tmp_path / "study/bo", [0.7, 0.55, 0.8])
    return tmp_path / "study"


@pytest.fixture
def open_review():
    with ExitStack() as stack:
        yield (
            lambda *paths: (
                stack.enter_context(
                    serving(make_review_app(Review(paths), "lidwatch rescore"), "review")
                ).address
            )
        )


def test_a_study_is_gone_through_by_keys_from_its_least_certain_event(page, study):
    shutil.copytree(RELEASED / "results/table", study / "a <old> one")
    before = {path: path.read_bytes() for path in study.rglob("*") if path.is_file()}
    with running("review", study) as review:
        page.goto(review.address)
        for name, text, key in [
            ("bo", "55%", "Delete"),
            ("ann", "60%", "n"),
            ("bo", "70%", "p"),
            ("ann", "60%", "n"),
            ("bo", "70%", "Enter"),
            ("bo", "80%", "Delete"),
            ("ann", "90%", "Control+z"),
            ("bo", "80%", "Enter"),
            ("ann", "90%", "Enter"),
            ("ann", "99%", "Enter"),
            ("a <old> one", "blink", "n"),
            ("a <old> one", "long closure", "Enter"),
            ("ann", "60%", "x"),
        ]:
            wait_for(page, name, text)
            page.keyboard.press(key)
        go_to(page, 12)
        page.keyboard.press("x")
        go_to(page, 22)
        page.keyboard.press("3")
        expect(page.locator("#progress-text")).to_have_text("8 of 10 decided")
        expect(page.locator("#no-picture")).to_contain_text("table")
        wait_until_stored(page)
        review.send_signal(signal.SIGINT)
        printed = review.communicate()[0]
    assert review.returncode == 0
    command = ["lidwatch", "rescore", str(study), "--out", "reviewed", "--labels", str(study)]
    assert printed.count(shlex.join(command)) == 2

    assert statuses(study / "bo") == ["c", "r", "c"]
    truth, found = labels_in(study / "ann").truth(), ReviewedResult(study / "ann").result().events
    assert truth.events == {
        "blink": [found.select("start_s", "end_s").row(at) for at in (0, 2)],
        "yawn": [(20, 24)],
    }
    assert truth.ignored == [(pytest.approx(10.1, abs=0.11), 12)]
    after = {path: path.read_bytes() for path in study.rglob("*") if path.is_file()}
    assert {path: after.pop(path) for path in before} == before
    assert sorted(after) == sorted(own / f"{own.name}.labels.json" for own in study.iterdir())
    assert evaluate([study], [study]).scores["blink"][1:4] == (4, 0, 1)


def test_rejecting_a_closure_takes_its_time_out_of_perclos(page, open_review, tmp_path):
    # A lid is under 20% open for a fifth of its way down and up, so for 0.04 s more than it rests.
    closures = [(10, 0.1, 3, 0.1), (30, 0.1, 2, 0.1), (45, 0.1, 0.1, 0.1)]
    found = table_result(tmp_path / "study/ann", closures, duration_s=60)
    assert found.summary.totals.perclos == pytest.approx((3.04 + 2.04 + 0.14) / 60, abs=0.001)
    with running("review", tmp_path / "study") as review:
        page.goto(review.address)
        wait_for_event(page, "to check")
        go_to(page, 11)
        wait_for_event(page, "0:10.0")
        page.keyboard.press("Delete")
        wait_until_stored(page)
        command = next(line for line in review.stdout if "lidwatch rescore" in line)
    run = run_lidwatch(*shlex.split(command)[1:], "--no-report", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    corrected = Result(tmp_path / "reviewed/ann")
    change = corrected.summary.totals.perclos - found.summary.totals.perclos
    assert change == pytest.approx(-3.04 / 60, abs=0.0005)
    assert corrected.events["start_s"].to_list() == found.events["start_s"].to_list()[1:]

    page.goto(open_review(corrected.folder))
    expect(page.locator("#progress-text")).to_have_text("1 of 3 decided")


def test_a_review_of_a_corrected_result_goes_on_from_its_decisions(tmp_path):
    closures = [(at, 0.1, closed_s, 0.1) for at, closed_s in ((3, 0.1), (6, 1), (9, 1), (12, 2))]
    table_result(tmp_path / "study/ann", [*closures, (20, 0.1, 0.1, 0.1), (25, 0.1, 1, 0.1)])
    reviewed = ReviewedResult(tmp_path / "study/ann")
    found = reviewed.label_file.read(reviewed.proposals()).events

    def changed(event, **changes):
        origin = Marked(kind=event.kind, start_s=event.start_s, end_s=event.end_s)
        return event.model_copy(update={"status": "confirmed", "found_as": origin, **changes})

    for before, after in [
        (found[0], changed(found[0], found_as=None)),
        (found[1], changed(found[1], found_as=None, status="rejected")),
        (found[2], changed(found[2], kind="blink")),
        (found[3], changed(found[3], end_s=13.5)),
        (None, Label(kind="yawn", start_s=15, end_s=18)),
        (None, Label(kind="ignore", start_s=27, end_s=29)),
    ]:
        change = EventChange(field="events", before=before, after=after)
        decided = reviewed.label_file.change(change, reviewed.proposals())
    rescore_many(tmp_path / "study", tmp_path / "out", labels=tmp_path / "study", report=False)
    again = ReviewedResult(tmp_path / "out/ann")
    assert again.label_file.read(again.proposals()).events == decided.events


def test_the_close_up_shows_the_eyes_or_why_there_are_none(
    page, open_review, sleep_clip, sleep_result, tmp_path
):
    video = shutil.copy2(sleep_clip, tmp_path / "drive.mp4")
    analyze(video, tmp_path / "drive", report=False)
    page.goto(open_review(tmp_path / "drive"))
    expect(page.locator("#confirm")).to_be_enabled()

    go_to(page, 3.5)
    page.wait_for_function("new Promise(requestAnimationFrame)")
    png = b64decode(page.locator("#close-up").evaluate("own => own.toDataURL()").split(",")[1])
    shown = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    seen = join(sleep_result.observations.blocks())[105]
    shrink = 4.8 * seen["eye_width_px"] / shown.shape[1]
    shown = cv2.resize(shown, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    likeness = cv2.matchTemplate(
        next(open_video(video).frames(3.5)).gray, shown, cv2.TM_CCOEFF_NORMED
    )
    _, best, _, corner_px = cv2.minMaxLoc(likeness)
    assert best > 0.95
    middle_px = corner_px + np.divide(shown.shape[::-1], 2)
    assert middle_px == pytest.approx((seen["face_x_px"], seen["face_y_px"]), abs=2.5)

    for spoil, why in (
        (lambda: video.write_bytes(b"?"), "another recording"),
        (video.unlink, "Put the video back"),
    ):
        spoil()
        page.goto(open_review(tmp_path / "drive"))
        expect(page.locator("#no-picture")).to_contain_text(why)
        wait_for_event(page, "to check")
        page.keyboard.press("Enter")
        wait_until_stored(page)
    assert statuses(tmp_path / "drive") == ["c", "c"]


def test_damaged_results_are_named_and_stop_no_other(page, open_review, study):
    for name in ("events.csv", "frames.csv", "observations.bin", "summary.json"):
        folder = blinks_result(study / name.split(".")[0], [0.5])
        (folder / name).write_text("?")
    (blinks_result(study / "labels", [0.5]) / "labels.labels.json").write_text("{")
    untimed = blinks_result(study / "times", [0.5]) / "events.csv"
    untimed.write_text("kind,start_s,end_s\nblink,,2")
    table_result(study / "uneventful", [(5, 0.1, 0.1, 0.1)])
    (study / "uneventful/events.csv").write_text("kind,start_s,end_s\n")
    shutil.copytree(RELEASED / "shifts/drawn", study / "shift")
    page.goto(open_review(study, study / "misspelt"))
    wait_for(page, "observations", "50%")
    damaged = page.locator("#results .damaged span:first-child")
    expect(damaged).to_have_text(["events", "frames", "labels", "summary", "times", "misspelt"])
    assert (study / "labels/labels.labels.json").read_text() == "{"
    page.get_by_role("button", name="shift").click()
    expect(page.locator("#no-picture")).to_contain_text("a monitor's record")
    with pytest.raises(LidwatchError, match="it is no result and holds none"):
        Review([study / "misspelt"])


def test_two_reviews_of_one_result_keep_each_others_work(new_tab, open_review, study):
    with running("review", study) as review:
        tabs = [new_tab(review.address), new_tab(open_review(study / "bo"))]
        for tab in tabs:
            wait_for(tab, "bo", "55%")
        for tab, key in zip(tabs, ("Enter", "Delete"), strict=True):
            tab.keyboard.press(key)
            expect(tab.locator("#storing")).not_to_have_text(["", "Saving…"])
            wait_for_event(tab, "to check")
        tabs[1].get_by_role("button", name="Keep theirs").click()
        tabs[1].keyboard.press("Delete")
        wait_until_stored(tabs[1])
    assert statuses(study / "bo") == ["r", "c", "u"]


def test_decisions_made_at_the_same_moment_are_all_kept(tmp_path):
    table_result(tmp_path / "study/ann", [(1 + at, 0.1, 0.1, 0.1) for at in range(24)])
    reviews = [ReviewedResult(tmp_path / "study/ann") for _ in range(24)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(decide, reviews, range(24), ["rejected"] * 24))
    assert statuses(tmp_path / "study/ann") == ["r"] * 24


def test_labels_follow_a_renamed_folder_and_never_another_recording(study):
    reviewed = ReviewedResult(study / "ann")
    decide(reviewed, 0, "rejected")
    renamed = (study / "ann").rename(study / "anna")
    with pytest.raises(LidwatchError, match="no finished result"):
        decide(reviewed, 1, "rejected")
    assert not (study / "ann").exists()
    table_result(study / "ann", [(7, 0.1, 0.1, 0.1)])
    with pytest.raises(LidwatchError, match="another result now"):
        decide(reviewed, 0, "rejected")

    decide(ReviewedResult(renamed), 1, "confirmed")
    assert [path.name for path in renamed.glob("*.labels.json")] == ["anna.labels.json"]
    assert statuses(renamed) == ["r", "c", "u"]
    shutil.copy(renamed / "anna.labels.json", study / "ann")
    assert "made on another recording" in Review([study]).overview()[0]["problem"]
