"""No edit is lost, in either view of the real command in a real browser."""

import shutil
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from lidwatch.evaluation.labels import load_labels
from lidwatch.training.annotations import load_annotations
from tests.studio.user import go_to, running, wait_for_event, wait_until_stored


class Masks:
    """Edits differ in how far the jaw is dropped."""

    fragment, request = "#mask", "**/api/frames"

    @staticmethod
    def wait(tab):
        expect(tab.locator("#thumbnails")).to_contain_text("eyes shut")

    @staticmethod
    def go_to(tab, time_s):
        go_to(tab, time_s)
        expect(tab.locator("#save")).to_be_enabled()

    @staticmethod
    def edit(tab, way):
        tab.get_by_role("slider", name="AUV11 jaw drop").fill(str(way))
        tab.keyboard.press("s")

    @staticmethod
    def stored(work):
        annotations = load_annotations(work / "sleep.annotations.json")
        assert annotations.drafts == []
        return {int(frame.time_s): frame.actions[2] for frame in annotations.frames}


class Events:
    """Edits differ in the kind that an event is given."""

    fragment, request = "#events", "**/api/labels"
    kinds = ("yawn", "nod", "look_away")

    @staticmethod
    def wait(tab):
        expect(tab.locator("#event-list")).to_contain_text("%")

    @staticmethod
    def go_to(tab, time_s):
        go_to(tab, time_s)
        wait_for_event(tab, f"0:0{int(time_s)}.")

    def edit(self, tab, way):
        tab.select_option("#kind", self.kinds[way])

    def stored(self, work):
        path = work / "sleep.labels.json"
        decided = load_labels(path).with_status("confirmed") if path.exists() else []
        return {int(label.start_s): self.kinds.index(label.kind) for label in decided}


IN_BLINK_S, IN_CLOSURE_S = 2.2, 4.9


@pytest.fixture(params=[Masks(), Events()], ids=["masks", "events"])
def view(request):
    return request.param


@pytest.fixture
def command(sleep_clip, work):
    return "studio", sleep_clip, "--out", work


@pytest.fixture
def open_tab(new_tab, view):
    def opened(studio):
        tab = new_tab(studio.address + view.fragment)
        view.wait(tab)
        return tab

    return opened


def edit_both(view, tab, ways):
    for time_s, way in zip((IN_BLINK_S, IN_CLOSURE_S), ways, strict=True):
        view.go_to(tab, time_s)
        view.edit(tab, way)


def test_two_tabs_merge_their_work_and_ask_where_it_clashes(view, command, work, open_tab):
    with running(*command) as studio:
        first, behind = open_tab(studio), open_tab(studio)
        for tab in (first, behind):
            view.go_to(tab, IN_BLINK_S)
        view.edit(first, 1)
        wait_until_stored(first)
        behind.route(view.request, lambda route: route.abort())
        edit_both(view, behind, (2, 0))
        behind.unroute(view.request)
        expect(behind.locator("#storing")).to_have_text("Not saved. Choose what to keep.")
        assert view.stored(work) == {2: 1, 4: 0}

        behind.reload()
        behind.get_by_role("button", name="Use mine").click()
        wait_until_stored(behind)
        assert view.stored(work) == {2: 2, 4: 0}

        first.keyboard.press("Delete")
        first.get_by_role("button", name="Keep theirs").click()
        wait_until_stored(first)
        assert view.stored(work) == {2: 2, 4: 0}


def test_a_dropped_reply_and_a_full_disk_only_delay_saving(view, command, work, open_tab):
    dropped = []

    def drop_the_reply(route):
        if dropped or route.request.method != "POST":
            return route.continue_()
        dropped.append(route.fetch().status)
        return route.abort()

    with running(*command) as studio:
        tab = open_tab(studio)
        tab.route(view.request, drop_the_reply)
        edit_both(view, tab, (1, 2))
        wait_until_stored(tab)
        assert dropped == [200]
        assert view.stored(work) == {2: 1, 4: 2}

        if sys.platform != "linux":
            pytest.skip("only Linux can limit a running process's files")
        import resource

        # As on a full disk, a file can be made, and writing it fails partway.
        limits = resource.prlimit(studio.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(studio.pid, resource.RLIMIT_FSIZE, (200, limits[1]))
        edit_both(view, tab, (0, 1))
        expect(tab.locator("#storing")).to_contain_text("File too large")
        tab.reload()
        expect(tab.locator("#storing")).to_contain_text("File too large")
        assert view.stored(work) == {2: 1, 4: 2}
        resource.prlimit(studio.pid, resource.RLIMIT_FSIZE, limits)
        wait_until_stored(tab)
        assert view.stored(work) == {2: 0, 4: 1}


def test_a_killed_studio_loses_nothing_though_the_tab_is_closed(view, command, work, open_tab):
    with running(*command) as studio:
        tab = open_tab(studio)
        edit_both(view, tab, (1, 1))
        wait_until_stored(tab)
    view.edit(tab, 2)
    port = urlsplit(studio.address).port
    expect(tab.locator("#storing")).to_contain_text(f"Start it again with --port {port}")
    assert view.stored(work) == {2: 1, 4: 1}
    with running(*command):
        wait_until_stored(tab)
    assert view.stored(work) == {2: 1, 4: 2}

    view.edit(tab, 0)
    expect(tab.locator("#storing")).to_contain_text("Not saved yet.")
    tab.close()
    with running(*command) as studio:
        wait_until_stored(open_tab(studio))
    assert view.stored(work) == {2: 1, 4: 0}


def test_a_tab_gives_nothing_to_another_video_of_the_same_name(new_tab, sleep_clip, tmp_path):
    video = shutil.copy(sleep_clip, tmp_path / "drive.mp4")
    with running("studio", video) as studio:
        tab = new_tab(studio.address + "#events")
        wait_for_event(tab, "blink")
    tab.keyboard.press("Enter")
    with video.open("ab") as file:
        file.write(bytes(8))
    with running("studio", video) as studio:
        expect(tab.locator("#storing")).to_contain_text("now serves another video")
        tab.close()
        tab = new_tab(studio.address + "#events")
        expect(tab.locator("#review")).to_have_text("0 confirmed, 2 to check, 0 rejected.")
    assert not (tmp_path / "drive.studio/drive.labels.json").exists()
