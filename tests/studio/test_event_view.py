import pytest
from playwright.sync_api import expect

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.evaluate import evaluate
from lidwatch.evaluation.labels import load_labels
from lidwatch.settings import InputSettings, Settings
from lidwatch.studio.session import StudioSession
from tests.studio.user import drag, go_to, in_lane, second_click, wait_for_event, wait_until_stored

LONG_CLOSURE_LANE, YAWN_LANE = 5, 4


def stored(page, session):
    wait_until_stored(page)
    return load_labels(session.workspace.labels_path)


def test_events_are_confirmed_moved_added_and_deleted(page, open_studio, sleep_clip):
    session, address = open_studio(sleep_clip)
    page.goto(address)
    page.get_by_role("button", name="Label events").click()
    expect(page.locator("#review")).to_have_text("0 confirmed, 2 to check, 0 rejected.")
    assert not session.workspace.labels_path.exists()
    page.locator("#event-list button").first.click()
    wait_for_event(page, "blink")
    page.keyboard.press("Delete")
    blink, closure = stored(page, session).events
    assert (blink.status, closure.status) == ("rejected", "undecided")
    page.keyboard.press("Control+z")
    wait_for_event(page, "blink")
    page.keyboard.press("Enter")
    wait_for_event(page, "long closure")

    def at(lane, time_s):
        return in_lane(page, lane, time_s, session.span_s[1])

    drag(page, at(LONG_CLOSURE_LANE, closure.end_s), at(LONG_CLOSURE_LANE, 7))
    drag(page, at(YAWN_LANE, 3), at(YAWN_LANE, 0.5))
    drag(page, at(YAWN_LANE, 2), at(YAWN_LANE, 3))
    go_to(page, 9)
    page.keyboard.press("1")
    page.keyboard.press("i")
    page.fill("#person", "P <b>7</b>")
    labels = stored(page, session)
    assert [(own.kind, own.status, (own.start_s, own.end_s)) for own in labels.events] == [
        ("yawn", "confirmed", pytest.approx((1.5, 4), abs=0.04)),
        ("blink", "confirmed", (blink.start_s, blink.end_s)),
        ("long_closure", "confirmed", pytest.approx((closure.start_s, 7), abs=0.04)),
        ("blink", "confirmed", pytest.approx((9, 9.15), abs=0.04)),
    ]
    scores = evaluate([session.workspace.folder], [session.workspace.folder]).scores
    assert {kind: score[1:4] for kind, score in scores.items()} == {
        "blink": (1, 1, 0),
        "long_closure": (1, 0, 0),
        "yawn": (0, 1, 0),
    }

    page.reload()
    expect(page.locator("#review")).to_contain_text("4 confirmed, 0 to check")
    expect(page.locator("#person")).to_have_value("P <b>7</b>")


def statuses(page, session):
    return [(own.kind, own.status) for own in stored(page, session).events]


def test_keys_act_on_what_is_in_view(page, open_studio, sleep_clip):
    session, address = open_studio(sleep_clip)
    page.goto(address + "#events")
    wait_for_event(page, "blink")
    go_to(page, 0)
    go_to(page, 9.5)
    expect(page.locator("#confirm")).to_be_disabled()
    for key in ("Enter", "i", "o", "Delete", "k"):
        page.keyboard.press(key)
    go_to(page, 6)
    wait_for_event(page, "long closure")
    go_to(page, 8.5)
    page.keyboard.press("o")
    blink, closure = stored(page, session).events
    assert (blink.status, blink.span_s) == ("undecided", session.proposals().events[0][1:3])
    assert (closure.status, closure.end_s) == ("confirmed", 8.5)
    assert closure.found_as.span_s == session.proposals().events[1][1:3]


def test_a_slip_of_the_hand_decides_nothing(page, open_studio, sleep_clip):
    session, address = open_studio(sleep_clip)
    page.goto(address + "#events")
    wait_for_event(page, "blink")
    page.locator("#reject").click()
    wait_for_event(page, "long closure")
    second_click(page)
    assert statuses(page, session) == [("blink", "rejected"), ("long_closure", "undecided")]

    go_to(page, 9)
    for _ in range(2):
        page.keyboard.press("1")
    expect(page.locator("#hint")).to_have_text("This blink is listed already.")
    for keys in (["Escape", "n"], ["Escape", "ArrowDown", "y"]):
        go_to(page, 9)
        wait_for_event(page, "0:08.8")
        page.locator("#kind").click()
        for key in keys:
            page.keyboard.press(key)
    page.locator("#kind").focus()
    page.keyboard.press("n")
    assert statuses(page, session)[1:] == [("long_closure", "undecided"), ("blink", "confirmed")]


def test_a_label_made_before_the_analysis_ends_makes_no_event_false(
    page, open_studio, sleep_clip, monkeypatch
):
    def never_ends(*_):
        raise LidwatchError("It was closed first.")

    monkeypatch.setattr(StudioSession, "_analyse", never_ends)
    session, address = open_studio(sleep_clip)
    page.goto(address + "#events")
    expect(page.locator("#analysis")).to_contain_text("No signals.")
    go_to(page, 9)
    page.keyboard.press("1")
    wait_until_stored(page)

    def counts():
        scores = evaluate([session.workspace.folder], [session.workspace.folder]).scores
        return {kind: score[1:4] for kind, score in scores.items()}

    assert counts() == {"blink": (0, 1, 0)}
    page.get_by_label("I watched it all").check()
    expect(page.locator("#coverage")).to_contain_text("Any other event from 0:00.0 to 0:09.")
    assert counts() == {"blink": (0, 1, 1), "long_closure": (0, 0, 1)}


def test_an_artefact_is_marked_in_a_part_that_keeps_its_times(page, open_studio, sleep_clip):
    part = InputSettings(start_s=3, end_s=9, region=(40, 0, 280, 288))
    session, address = open_studio(sleep_clip, Settings(input=part))
    page.goto(address + "#events")
    wait_for_event(page, "long closure")
    page.keyboard.press("Home")
    expect(page.locator("#time")).to_have_value("0:03.000")
    page.keyboard.press("x")
    page.keyboard.press("x")
    go_to(page, 6)
    page.keyboard.press("x")
    truth = stored(page, session).truth()
    assert (truth.ignored, truth.events) == ([(3, 6)], {})
    assert session.frame_cache.gray_at(6).shape == (288, 280)


@pytest.mark.parametrize("size", [(1366, 650), (1000, 560), (390, 800)])
def test_a_small_window_leaves_room_for_the_list(page, open_studio, sleep_clip, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.goto(open_studio(sleep_clip)[1] + "#events")
    wait_for_event(page, "blink")
    assert page.locator("#event-list").bounding_box()["height"] > 100
    assert page.locator("#close-up").bounding_box()["height"] > 130
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]
