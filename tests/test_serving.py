import sys
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from starlette.responses import PlainTextResponse

from lidwatch import LidwatchError
from lidwatch.serving import MAX_UPLOAD_BYTES, serving
from tests.support import is_private

PAGE = PlainTextResponse("page")
TOKEN = "a-token-that-is-long-enough"


def answer(address, path="/", **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=10)
    connection.request(
        "GET", path, headers={name.replace("_", "-"): text for name, text in headers.items()}
    )
    response = connection.getresponse()
    connection.close()
    return response


def test_other_hosts_other_origins_and_large_uploads_are_refused():
    with serving(PAGE, "page") as site:
        assert site.address.startswith("http://127.0.0.1:")
        ask = partial(answer, site.root, f"/?token={site.token}")
        assert ask(Origin=site.root.rstrip("/")).status == 200
        assert ask(Host="rebound.example").status == 403
        assert ask(Origin="http://other.example").status == 403
        assert ask(Origin="null").status == 403
        assert ask(Content_Length=str(MAX_UPLOAD_BYTES + 1)).status == 413


@pytest.mark.parametrize("token", [None, TOKEN])
def test_a_token_is_asked_for_once(token):
    with serving(PAGE, "page", token=token) as site:
        refused = ("/", "/?token=", "/?token=wrong", "/?token=%C3%A4")
        assert {answer(site.root, path).status for path in refused} == {401}
        admitted = answer(site.root, f"/?{urlsplit(site.address).query}")
        cookie = admitted.headers["set-cookie"].partition(";")[0]
        assert answer(site.root, Cookie=cookie).status == 200


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the state folder")
def test_each_pages_token_lasts_and_is_private(tmp_path, monkeypatch):
    def token_of(page_name):
        with serving(PAGE, page_name) as site:
            return site.token

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert token_of("studio") == token_of("studio") != token_of("tasks")
    assert is_private(tmp_path / "lidwatch/studio.token")
    (tmp_path / "lidwatch/studio.token").write_text("")
    assert len(token_of("studio")) >= 32
    monkeypatch.setenv("XDG_STATE_HOME", __file__)  # where nothing can be kept
    assert token_of("studio") != token_of("studio")


def test_the_browser_is_started_with_a_ticket_that_works_once(page, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    with serving(PAGE, "page") as site:
        site.open_in_browser()
        assert site.token not in opened[0]
        assert page.goto(opened[0]).status == page.reload().status == 200
        assert answer(site.root, f"/?{urlsplit(opened[0]).query}").status == 401


def test_listening_beyond_loopback_needs_a_chosen_token():
    with pytest.raises(LidwatchError, match="token"), serving(PAGE, "page", host="0.0.0.0"):
        pass
