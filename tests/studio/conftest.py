import shutil
from contextlib import ExitStack

import pytest

from lidwatch import analyze
from lidwatch.serving import serving
from lidwatch.settings import Settings
from lidwatch.studio.app import make_app
from lidwatch.studio.session import open_session


@pytest.fixture(scope="session")
def sleep_result(sleep_clip, tmp_path_factory):
    return analyze(sleep_clip, tmp_path_factory.mktemp("analysed") / "sleep", report=False)


@pytest.fixture
def work(sleep_result, tmp_path):
    """A studio's folder in which `sleep_clip` is analysed already."""
    shutil.copytree(sleep_result.folder, tmp_path / "work/sleep.signals")
    return tmp_path / "work"


@pytest.fixture
def open_studio(work):
    """Opens a video in a real studio, and gives its session and its address."""
    with ExitStack() as stack:

        def opened(video, settings=None):
            session = stack.enter_context(open_session(video, settings or Settings(), work))
            return session, stack.enter_context(serving(make_app(session), "studio")).address

        yield opened


@pytest.fixture
def new_tab(browser):
    """Opens tabs of one browser window. A script error on any fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as window:

        def opened(address):
            tab = window.new_page()
            tab.on("pageerror", errors.append)
            tab.on("dialog", lambda warning: warning.accept())
            tab.goto(address)
            return tab

        yield opened
    assert not errors
