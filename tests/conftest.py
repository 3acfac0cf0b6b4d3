import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from pathlib import Path

import pytest
from hypothesis import settings

from lidwatch import demo
from lidwatch.demo.staging import write_clip
from tests.support import program

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    """Deprecations fail in child processes too, and nothing is kept in the user's own folders."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("strict")), prepend=os.pathsep)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def face():
    """The Talking Face clip's 300 grey frames at 360×288."""
    return demo.talking_face()


@pytest.fixture(scope="session")
def sleep_clip(face, tmp_path_factory):
    """Staged: a blink at 2 s, then the eyes shut from about 4.5 s to 8.1 s."""
    numbers = demo.awake(2) + demo.closure(0) + demo.awake(2) + demo.closure(3.5) + demo.awake(1.5)
    path = tmp_path_factory.mktemp("clips") / "sleep.mp4"
    write_clip(path, (face[number] for number in numbers), demo.FPS)
    return path


@pytest.fixture(scope="session")
def browser():
    executable = program("chromium")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=quiet)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A Chromium tab. A script error on it fails the test."""
    tab, errors = browser.new_page(viewport={"width": 1280, "height": 900}), []
    tab.on("pageerror", errors.append)
    yield tab
    tab.close()
    assert not errors
