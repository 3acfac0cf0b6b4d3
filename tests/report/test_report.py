import av
import numpy as np
import pytest

import lidwatch
from lidwatch.output.verdict import judge
from tests.support import OVERFLOWING, lid_signal, write_table

POINT_IN_BAR = """name => {
  const trace = timeline.data.find(own => own.name === name);
  const tallest = trace.y.indexOf(Math.max(...trace.y));
  const { xaxis, [trace.yaxis.replace("y", "yaxis")]: yaxis } = timeline._fullLayout;
  const box = timeline.getBoundingClientRect();
  const y = (trace.base ?? 0) + trace.y[tallest] / 2;
  const x = xaxis.d2p(trace.x[tallest]);
  return [box.x + xaxis._offset + x, box.y + yaxis._offset + yaxis.d2p(y)];
}"""


def open_report(page, result):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((result.folder / "report.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    assert all(url.startswith(("file:", "data:", "blob:")) for url in requests)


def drawn(page, name):
    return page.evaluate("name => timeline.data.find(trace => trace.name === name)", name)


@pytest.fixture(scope="module")
def hour(tmp_path_factory):
    folder, time_s = tmp_path_factory.mktemp("hour"), np.arange(36_000) / 10
    eye = lid_signal(time_s, [(600, 0.1, 0.1, 0.1), (1800, 0.2, 4, 0.3)])
    eye[30_000:31_000] = np.nan
    table = write_table(folder / "<img src=x onerror=alert(1)>.csv", time_s=time_s, eye=eye)
    return lidwatch.analyze(table, folder / "result")


def test_an_hour_is_thinned_without_losing_a_blink_or_filling_a_gap(page, hour):
    open_report(page, hour)
    eyes = drawn(page, "eyes")
    shut_minutes = {x[11:16] for x, y in zip(eyes["x"], eyes["y"], strict=True) if y == 0}
    assert len(eyes["x"]) < 3000
    assert shut_minutes & {"00:09", "00:10"}
    assert None in eyes["y"]
    assert "count as sleep" in page.inner_text(".verdict")


def test_dragging_and_an_alerts_button_zoom_in(page, hour):
    open_report(page, hour)
    page.locator("#timeline").scroll_into_view_if_needed()
    box = page.locator("#timeline").bounding_box()
    page.mouse.move(box["x"] + 400, box["y"] + 470)
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 470, steps=3)
    page.mouse.up()
    page.wait_for_function("timeline.data[1].x[0] > '1970-01-01T00:15'")
    page.get_by_role("button").first.click()
    page.wait_for_function("timeline.data[1].x[0] > '1970-01-01T00:29:50'")
    assert 195 <= len(drawn(page, "eyes")["x"]) <= 210  # every sample of 20 s


def test_a_sleep_is_listed_once_with_its_true_length_and_the_worst_first(page, tmp_path):
    time_s = np.arange(40_000) / 10
    closures = [(at_s, 0.1, 1.2, 0.1) for at_s in range(20, 3000, 10)] + [(3725, 0.1, 25, 0.1)]
    eye = lid_signal(time_s, closures)
    eye[38_000:38_100] = np.nan
    table = write_table(tmp_path / "eye.csv", time_s=time_s, eye=eye)
    open_report(page, lidwatch.analyze(table, report=True))
    cells = page.locator("#episodes tbody tr").first.locator("td").all_inner_texts()
    assert cells[:4] == ["Sleep, unresponsive", "1:02:05.1", "1:02:30.1", "25.0 s"]
    text = page.text_content("#episodes")
    assert (text.count("Sleep"), text.count("Microsleep")) == (1, 298)
    assert "The table had no values" in text
    assert "no_data" not in text


def test_pointing_at_a_bar_tells_of_that_bar(page, hour):
    open_report(page, hour)
    page.locator("#timeline").scroll_into_view_if_needed()
    for name, words in (("PERCLOS", "30:00.0 to 31:00.0"), ("long_closure", "Long closure, 4.")):
        x_px, y_px = page.evaluate(POINT_IN_BAR, name)
        page.mouse.move(x_px, y_px)
        page.wait_for_function(
            "words => timeline.querySelector('.hoverlayer').textContent.includes(words)", arg=words
        )


def test_on_a_phone_nothing_is_off_the_screen_and_the_chart_lets_the_page_scroll(browser, hour):
    with browser.new_context(
        viewport={"width": 375, "height": 700}, is_mobile=True, has_touch=True
    ) as phone:
        open_report(page := phone.new_page(), hour)
        assert page.evaluate(OVERFLOWING) == []
        page.evaluate("timeline.scrollIntoView()")
        before_px = page.evaluate("scrollY")
        touch = phone.new_cdp_session(page).send
        for kind, y_px in [
            ("Start", 450),
            *(("Move", y_px) for y_px in range(470, 650, 20)),
            ("End", 0),
        ]:
            points = [{"x": 200, "y": y_px}] * bool(y_px)
            touch("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        page.wait_for_function(f"scrollY < {before_px - 100}", timeout=5000)
        page.get_by_label("Zoom in").tap()
        page.wait_for_function("timeline.data[1].x[0] > '1970-01-01T00:19'")


def test_a_files_name_stays_text(page, hour):
    open_report(page, hour)
    assert page.inner_text("h1") == "<img src=x onerror=alert(1)>.csv"
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("seen_rows", [0, 100])
def test_a_driver_who_was_hardly_seen_is_never_called_awake(seen_rows, page, tmp_path):
    eye = np.where(np.arange(900) < seen_rows, 0.3, np.nan)
    result = lidwatch.analyze(
        write_table(tmp_path / "eye.csv", time_s=np.arange(900) / 30, eye=eye), report=True
    )
    assert judge(result.summary).level == "unknown"
    open_report(page, result)
    assert page.locator(".verdict.unknown").count() == 1


def test_the_overlay_has_every_frame_with_the_mask_and_the_alarm(sleep_clip):
    result = lidwatch.analyze(sleep_clip, overlay=True)
    with av.open(str(result.folder / "overlay.mp4")) as container:
        frames = [
            (frame.time, frame.to_ndarray(format="rgb24").astype(int))
            for frame in container.decode(video=0)
        ]
    assert [time_s for time_s, _ in frames] == pytest.approx(
        result.frames["time_s"].to_list(), abs=1e-3
    )
    awake, asleep = frames[30][1], frames[180][1]
    assert (
        awake[:-120, :, 1] - awake[:-120, :, 0] > 25
    ).mean() > 0.02  # green wires on a grey picture
    assert (
        np.median(asleep[:25, :, 0] - asleep[:25, :, 1])
        > 100
        > np.median(awake[:25, :, 0] - awake[:25, :, 1])
    )
    open_eye, same_eye, shut_eye = (frames[at][1][-96:-24, 4:116, 1] for at in (30, 31, 180))
    assert np.abs(open_eye - shut_eye).mean() > 2 * np.abs(open_eye - same_eye).mean()
    assert awake[-20:, 244:].max() < 60 < 180 < asleep[-20:, 244:].max()  # the event's name
