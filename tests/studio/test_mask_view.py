import re

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from lidwatch import analyze, demo
from lidwatch.mask import Action, load_rig
from lidwatch.settings import InputSettings, Settings, TrackingSettings
from lidwatch.tracking.aam.shape import EYE_CORNERS
from lidwatch.training.annotations import load_annotations
from tests.studio.user import drag, go_to, on_screen, second_click, wait_until_stored


def stored(page, session):
    wait_until_stored(page)
    return load_annotations(session.workspace.annotations_path)


def test_annotate_train_and_track_with_the_result(page, open_studio, sleep_clip):
    session, address = open_studio(sleep_clip)
    page.goto(address)
    expect(page.locator("#thumbnails")).to_contain_text("eyes shut")
    for number in range(5):
        expect(page.locator("#thumbnails button").nth(number)).to_have_attribute(
            "aria-current", "true"
        )
        expect(page.locator("#frame-state")).to_have_text("Pre-fitted. Save it to train on it")
        page.keyboard.press("Enter")
    frames = stored(page, session).frames
    lid_gaps_px = [frame.vertices[55, 1] - frame.vertices[54, 1] for frame in frames]
    assert len(frames) == 5
    assert min(lid_gaps_px) < 0.2 * max(lid_gaps_px)

    page.get_by_role("button", name="Train and preview").click()
    expect(page.locator("#training")).to_contain_text("Trained on 5 frame(s)")
    expect(page.locator("#preview")).to_be_checked()
    go_to(page, 3.5, "The model's fit")
    page.keyboard.press("s")
    (tracked,) = (frame for frame in stored(page, session).frames if frame.time_s == 3.5)
    neural = session.prefitter.fit(3.5, session.frame_cache.gray_at(3.5))
    assert np.abs(tracked.vertices - neural.vertices)[EYE_CORNERS].max() < 3

    tracking = TrackingSettings(tracker="aam", model=session.workspace.model_path)
    result = analyze(sleep_clip, settings=Settings(tracking=tracking))
    assert result.events["kind"].to_list() == ["blink", "long_closure"]
    assert result.alerts["kind"].to_list()[:2] == ["microsleep", "sleep"]


def test_the_five_steps_by_hand_where_no_face_is_found(page, open_studio, tmp_path):
    (tmp_path / "wall").mkdir()
    for number, noise in enumerate(np.random.default_rng(0).integers(90, 120, (12, 240, 320))):
        cv2.imwrite(str(tmp_path / f"wall/{number}.png"), noise.astype(np.uint8))
    session, address = open_studio(tmp_path / "wall", Settings(input=InputSettings(fps=10)))
    page.goto(address)
    expect(page.locator("#hint")).to_have_text("Click the middle of one eye")
    expect(page.locator("#save")).to_be_disabled()
    eyes_px = [(130, 100), (190, 108)]
    for eye_px in reversed(eyes_px):
        page.mouse.click(*on_screen(page, eye_px, (320, 240)))
    page.get_by_text("Shape units").click()
    sliders = {
        "X: nod": -10,
        "Y: turn": 25,
        "AUV6 eyes closed": 1,
        "AUV11 jaw drop": 0.5,
        "Mouth width": 0.4,
    }
    for name, value in sliders.items():
        page.get_by_role("slider", name=name).fill(str(value))

    (draft,) = stored(page, session).drafts
    assert (draft.pitch_deg, draft.yaw_deg) == (-10, 25)
    assert draft.actions[: Action.LIP_STRETCHER] == [1, 1, 0.5]
    assert draft.vertices == pytest.approx(load_rig().project(draft.fit), abs=0.001)
    assert draft.vertices[EYE_CORNERS].mean(axis=1) == pytest.approx(np.array(eyes_px), abs=0.7)

    chin_px = draft.vertices[10]
    drag(page, *(on_screen(page, chin_px + by, (320, 240)) for by in ((0, 0), (6, 12))))
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#frame-state")).to_have_text("Saved")
    annotations = stored(page, session)
    moved_px = annotations.frames[0].vertices - draft.vertices
    assert moved_px[10] == pytest.approx((6, 12), abs=0.5)
    assert not np.delete(moved_px, 10, axis=0).any()
    assert annotations.drafts == []
    go_to(page, 0.5, "No face found: copied from the nearest frame")


def test_an_edit_outlives_the_page_and_can_still_be_undone(page, open_studio, sleep_clip):
    session, address = open_studio(sleep_clip)
    page.goto(address)
    expect(page.locator("#thumbnails")).to_contain_text("eyes shut")
    go_to(page, 6, "Pre-fitted")
    page.keyboard.press("s")
    (saved,) = stored(page, session).frames
    # The lids are shut, so two vertices lie here. Dragging up must take the upper one.
    page.keyboard.press("]")
    (shut,) = stored(page, session).drafts
    lower_px = shut.vertices[55]
    drag(page, *(on_screen(page, lower_px + by, demo.SIZE_PX) for by in ((0, 0), (0, -5))))
    annotations = stored(page, session)
    moved_px = annotations.drafts[0].vertices - shut.vertices
    assert np.flatnonzero(moved_px.any(axis=1)).tolist() == [54]
    assert annotations.frames == [saved]

    page.reload()
    expect(page.locator("#thumbnails")).to_contain_text("eyes shut")
    go_to(page, 6, "Draft")
    page.keyboard.press("Control+z")
    expect(page.locator("#frame-state")).to_have_text("Saved")
    assert stored(page, session).drafts == []
    page.keyboard.press("Control+y")
    assert stored(page, session).drafts[0].vertices == pytest.approx(annotations.drafts[0].vertices)
    page.keyboard.press("Delete")
    emptied = stored(page, session)
    assert emptied.frames == emptied.drafts == []
    go_to(page, 2, "Pre-fitted")
    go_to(page, 6, "Removed")
    page.keyboard.press("Control+z")
    assert stored(page, session) == annotations


def test_no_button_or_undo_leaves_more_changed_than_was_asked(page, open_studio, sleep_clip):
    session, address = open_studio(sleep_clip)
    page.goto(address)
    expect(page.locator("#thumbnails")).to_contain_text("eyes shut")
    go_to(page, 1, "Pre-fitted")
    expect(page.locator("#unnudge")).to_be_disabled()
    fitted_px = session.prefitter.fit(1, session.frame_cache.gray_at(1)).vertices
    chin = [on_screen(page, fitted_px[10] + by, demo.SIZE_PX) for by in (0, 9)]
    drag(page, *chin)
    page.get_by_role("button", name="Put all back").click()
    assert stored(page, session).drafts[0].vertices == pytest.approx(fitted_px, abs=0.002)
    for _ in range(2):
        page.keyboard.press("Control+z")
    assert stored(page, session).drafts == []
    expect(page.locator("#frame-state")).to_contain_text("Pre-fitted")
    assert "not saved" not in page.inner_text("body").lower()

    # The second click comes when the next frame has its mask.
    page.locator("#save-next").click()
    expect(page.locator("#time")).not_to_have_value("0:01.000")
    expect(page.locator("#frame-state")).to_contain_text("Pre-fitted")
    second_click(page)
    assert [frame.time_s for frame in stored(page, session).frames] == [1]


def test_the_pointer_zooms_moves_and_rotates(page, open_studio, sleep_clip):
    session, address = open_studio(sleep_clip)
    page.goto(address)
    expect(page.locator("#thumbnails")).to_contain_text("eyes shut")
    go_to(page, 1, "Pre-fitted")
    page.keyboard.press("]")
    (first,) = stored(page, session).drafts

    chin, beside = (on_screen(page, first.vertices[10] + (by, 0), demo.SIZE_PX) for by in (0, 20))
    page.mouse.move(*chin)
    page.mouse.wheel(0, -500 * np.log(2))
    page.wait_for_function("new Promise(requestAnimationFrame)")
    drag(page, chin, beside)
    (zoomed,) = stored(page, session).drafts
    assert zoomed.vertices[10] - first.vertices[10] == pytest.approx((10, 0), abs=0.5)
    page.mouse.dblclick(*beside)
    assert stored(page, session).drafts == [first]

    page.keyboard.down("Shift")
    drag(page, chin, beside)
    page.keyboard.up("Shift")
    drag(page, chin, beside, button="right")
    (turned,) = stored(page, session).drafts
    eyes_moved_px = (turned.vertices - first.vertices)[EYE_CORNERS].mean(axis=1)
    assert eyes_moved_px == pytest.approx(np.array([(10, 0), (10, 0)]), abs=0.5)
    assert turned.yaw_deg > first.yaw_deg + 3

    page.get_by_role("slider", name="Z: tilt").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#time")).to_have_value("0:01.033")


def test_frames_are_stepped_through_and_played(page, open_studio, sleep_clip):
    page.goto(open_studio(sleep_clip)[1] + "#events")
    expect(page.locator("#event-list")).to_contain_text("blink")
    go_to(page, 3)
    for key, shown in (
        ("ArrowLeft", "2.967"),
        ("ArrowRight", "3.000"),
        ("Shift+ArrowRight", "4.000"),
    ):
        page.keyboard.press(key)
        expect(page.locator("#time")).to_have_value(f"0:0{shown}")
    page.select_option("#speed", "4")
    page.keyboard.press(" ")
    expect(page.locator("#time")).to_have_value(re.compile(r"0:09\.[5-9]"))
    expect(page.locator("#play")).to_contain_text("Play")
