from contextlib import ExitStack

import pytest

from lidwatch.serving import serving
from lidwatch.settings import Settings
from lidwatch.studio.app import make_app
from lidwatch.studio.session import open_session


@pytest.fixture
def open_studio(tmp_path):
    """Opens a video in a real studio, and gives its session and its address."""
    with ExitStack() as stack:

        def opened(video, settings=None):
            session = stack.enter_context(
                open_session(video, settings or Settings(), tmp_path / "work")
            )
            return session, stack.enter_context(serving(make_app(session), "studio")).address

        yield opened
