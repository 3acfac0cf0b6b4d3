"""Using the studio's page as a person does: by its labels, its keys and the pointer."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect

expect.set_options(timeout=60_000)
WHOLE_VIDEO_BAND_PX, LANE_PX, GUTTER_PX = 18, 19, 86


@contextmanager
def running(*arguments, **environment):
    """The real command with its `address`. It is killed without warning when the block ends."""
    command = [sys.executable, "-m", "lidwatch", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            process.address = re.search(r"http://\S+", process.stdout.readline())[0]
            yield process
        finally:
            process.kill()


def wait_for_event(page, text):
    """Until the event whose row has this text is selected and in view."""
    expect(page.locator("#event-list [aria-current=true]")).to_contain_text(text)
    expect(page.locator("#events")).to_have_attribute("aria-busy", "false")


def wait_until_stored(page):
    expect(page.locator("#storing")).to_have_text("All changes saved")


def go_to(page, time_s, state=None):
    page.fill("#time", str(time_s))
    page.keyboard.press("Enter")
    expect(page.locator("#time")).to_have_value(f"0:{time_s:06.3f}")
    if state:
        expect(page.locator("#frame-state")).to_contain_text(state)


def on_screen(page, point_px, size_px):
    """Where a point of the picture is, with the whole picture in view."""
    page.keyboard.press("0")
    box = page.locator("#picture").bounding_box()
    room = np.array([box["width"], box["height"]])
    from_middle = np.add(point_px, 0.5) - np.divide(size_px, 2)
    return (box["x"], box["y"]) + room / 2 + from_middle * (room / size_px).min()


def in_lane(page, lanes_from_bottom, time_s, duration_s):
    """A point of the timeline, while it shows the whole video."""
    box = page.locator("#timeline").bounding_box()
    x = box["x"] + GUTTER_PX + time_s / duration_s * (box["width"] - GUTTER_PX)
    return x, box["y"] + box["height"] - WHOLE_VIDEO_BAND_PX - (lanes_from_bottom - 0.5) * LANE_PX


def drag(page, start, end, button="left"):
    page.mouse.move(*start)
    page.mouse.down(button=button)
    page.mouse.move(*end, steps=3)
    page.mouse.up(button=button)


def second_click(page):
    """The rest of a double click, where the first was."""
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
