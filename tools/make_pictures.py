"""Make the manual's pictures: python -m tools.make_pictures [FOLDER]

They show the real pages, with the tutorials' footage staged from a drawn face. The demo's report
holds no face. Needs the extra [dev] and Chromium.
"""

import argparse
import io
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

import lidwatch
from examples.tutorials.stage_footage import stage_cab, stage_study
from lidwatch import demo
from lidwatch.observation import Gray
from lidwatch.sources.video import VideoFile

ROOT = Path(__file__).parents[1]
DRAWN_CLIP = ROOT / "tests/released/0.1.0/drawn.mp4"
_DRAWN_BLINK = (60, 60, 61, 62, 63, 67, 68, 69, 69, 70, 70, 70)
_LIDWATCH = (sys.executable, "-m", "lidwatch")
_WIDTH_PX, _COLOURS = 1100, 128


def drawn_face() -> list[Gray]:
    """The drawn clip's frames, numbered so that they can stand in for the demo's."""
    frames = [frame.gray.copy() for frame in VideoFile(DRAWN_CLIP).frames()]
    unused = [frames[0]] * demo.OPEN_FRAMES.start
    return [*unused, *frames[10 : 10 + len(demo.OPEN_FRAMES)], *(frames[n] for n in _DRAWN_BLINK)]


class Photographer:
    """Saves what a browser's tab shows."""

    def __init__(self, page: Page, out: Path, work: Path) -> None:
        self.page, self._out, self._private = page, out, (str(work), str(ROOT))

    def open(self, address: str, height_px: int, width_px: int = _WIDTH_PX) -> Page:
        self.page.set_viewport_size({"width": width_px, "height": height_px})
        self.page.goto(address)
        return self.page

    def save(self, name: str, until: str | None = None) -> None:
        """The window, or the page down to the end of the element `until`."""
        text = self.page.evaluate("document.body.innerText")
        if any(path in text for path in self._private):
            sys.exit(f"{name} would show a path of this machine.")
        area = {"x": 0, "y": 0, **self.page.viewport_size}
        if until:
            box = self.page.locator(until).last.bounding_box()
            area["height"] = box["y"] + box["height"] + 8
        shot = self.page.screenshot(clip=area, full_page=bool(until))
        self.save_picture(name, Image.open(io.BytesIO(shot)))

    def save_picture(self, name: str, picture: Image.Image) -> None:
        picture = picture.convert("RGB").quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
        picture.save(self._out / name, optimize=True)
        print(self._out / name)


def lidwatch_in(folder: Path, command: str) -> None:
    subprocess.run([*_LIDWATCH, *command.split()], cwd=folder, check=True, capture_output=True)


@contextmanager
def served(command: str, folder: Path) -> Iterator[str]:
    """Run a lidwatch command in `folder`, and give the address of its page."""
    with subprocess.Popen(
        [*_LIDWATCH, *command.split()],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield next(
                found[0] for line in process.stdout if (found := re.search(r"http://\S+", line))
            )
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()


def picture_demo(photographer: Photographer, folder: Path) -> None:
    page = photographer.open((demo.run_demo(folder).folder / "report.html").as_uri(), 900)
    page.wait_for_selector("#timeline .main-svg")
    photographer.save("report.png", until="#timeline")


def picture_study(photographer: Photographer, folder: Path) -> None:
    stage_study(folder, drawn_face())
    settings = lidwatch.load_settings(overrides={"windows.length_s": 20, "windows.step_s": 5})
    batch = lidwatch.analyze_study(folder / "study.csv", folder / "results", settings=settings)
    photographer.open(batch.index.as_uri(), 600)
    photographer.save("index.png", until="section")

    (figure,) = lidwatch.export(folder / "results/p01-night", "svg", folder)
    figure.with_suffix(".html").write_text(f'<img src="{figure.name}" width="884">')
    photographer.open(figure.with_suffix(".html").as_uri(), 600, 900)
    photographer.save("timeline.png", until="img")

    with served("review results --no-browser", folder) as address:
        page = photographer.open(address, 720, 1280)
        _wait_for_event(page, "blink")
        page.select_option("#filter", "long_closure")
        _wait_for_event(page, "long closure")
        page.locator("#results").get_by_text("p02-rested").click()
        expect(page.locator("h1")).to_have_text("p02-rested")
        _wait_for_event(page, "long closure")
        photographer.save("review.png")


def _wait_for_event(page: Page, kind: str) -> None:
    expect(page.locator("#event-list [aria-current=true]")).to_contain_text(kind)
    expect(page.locator("#events")).to_have_attribute("aria-busy", "false")


def picture_cab(photographer: Photographer, folder: Path) -> None:
    stage_cab(folder, drawn_face())
    command = "monitor camera.mp4 --mute --port 0 --device truck-17 --clips --out shifts"
    with served(command, folder) as address:
        page = photographer.open(address, 800)
        expect(page.locator(".verdict.danger")).to_contain_text(re.compile(r"\bSLEEP"))
        photographer.save("dashboard.png", until=".tiles")

    lidwatch_in(folder, "monitor camera.mp4 --mute --pace 0 --device truck-17 --clips --out pilot")
    with served("review pilot --no-browser", folder) as address:
        page = photographer.open(address, 720)
        for done, key in enumerate("ftt", 1):
            expect(page.locator("#true")).to_be_enabled()
            page.keyboard.press(key)
            expect(page.locator("#tally")).to_contain_text(f"{done} of 3 reviewed")
        expect(page.locator("#saving")).to_contain_text("All decisions are saved")
    lidwatch_in(folder, "pilot pilot --out report --time-zone UTC --try alerts.microsleep_s=1.5")
    photographer.open((folder / "report/report.html").as_uri(), 720)
    photographer.save("pilot.png")

    result = lidwatch.analyze(folder / "camera.mp4", overlay=True)
    (sleep_s,) = result.alerts.filter(kind="sleep")["time_s"]
    with av.open(result.folder / "overlay.mp4") as video:
        frame = next(own for own in video.decode(video=0) if own.time > sleep_s)
        photographer.save_picture("overlay.png", frame.to_image())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, nargs="?", default=ROOT / "docs/pictures")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        photographer = Photographer(browser.new_page(), out, Path(scratch))
        for picture in (picture_demo, picture_study, picture_cab):
            (folder := Path(scratch) / picture.__name__).mkdir()
            picture(photographer, folder)


if __name__ == "__main__":
    main()
