"""An hour's video, eight hours' report and a review of 60: `python -m benchmarks.long_runs`.

Needs ffmpeg and Chromium.
"""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.paths import FPS, measured, write_signal
from benchmarks.speed import looped_h264
from benchmarks.timing import LIDWATCH, cost_of, print_table
from lidwatch.models import demo_clip

RESULTS = 60


def video_rows(folder: Path) -> Iterator[tuple[str, ...]]:
    one, six, sixty = (
        looped_h264([demo_clip()], (640, 480), 60 * minutes, folder / f"{minutes}.mp4")
        for minutes in (1, 6, 60)
    )
    inputs = {
        "1 min": [one],
        "6 min": [six],
        "60 min": [sixty],
        "The last minute of those 60, by `--start`": [sixty, "--start", "59:00"],
    }
    for name, given in inputs.items():
        cost = measured(*LIDWATCH, "analyze", *given, "--out", folder)
        yield name, f"{cost.wall_s:.1f} s", f"{cost.peak_mb:.0f} MB"


def page_rows(folder: Path, page: Page) -> Iterator[tuple[str, str]]:
    """Once `video_rows` has made its clips."""
    cost_of(
        *LIDWATCH, "analyze", write_signal(folder / "shift.csv", 8 * 3600 * FPS), "--out", folder
    )
    started_s = time.perf_counter()
    page.goto((folder / "shift/report.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    yield "The report of eight hours", f"{time.perf_counter() - started_s:.1f} s"

    for number in range(RESULTS):
        shutil.copytree(folder / "6", folder / f"study/{number}")
    command = [*LIDWATCH, "review", folder / "study", "--no-browser"]
    started_s = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as review:
        try:
            page.goto(re.search(r"http://\S+", review.stdout.readline())[0])
            page.wait_for_selector("#events[aria-busy=false] #event-list [aria-current=true]")
            took_s = time.perf_counter() - started_s
        finally:
            review.kill()
    yield f"`review` of {RESULTS} results, from the command to its first event", f"{took_s:.1f} s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        print_table(("640×480, with report", "Time", "Peak memory"), video_rows(Path(scratch)))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print_table(("In Chromium", "Drawn in"), page_rows(Path(scratch), browser.new_page()))
