import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import polars as pl
import pytest

from lidwatch.errors import LidwatchError
from lidwatch.sources.camera import Camera
from lidwatch.sources.video import VideoFile
from lidwatch.study.logs import read_log
from lidwatch.study.outcomes import outcomes_of
from lidwatch.study.session.plan import make_plan
from lidwatch.study.session.running import Participant, running_session
from lidwatch.study.sessions import read_study

TWO_FRAMES_MS = 2 * 1000 / 60
# Answers each stimulus after its delay (null: never; negative: before it), and notes how long
# each really took, since a busy machine's timers run late.
PLAYER = """(delays) => {
  const stage = document.querySelector("#stage"), colours = ["red", "green", "blue", "yellow"];
  const press = (code) => dispatchEvent(new KeyboardEvent("keydown", { code }));
  window.played = [];
  new MutationObserver((changes) => {
    const phase = stage.dataset.phase, delay = delays[played.length];
    if (changes[0].oldValue === phase) return;
    if (phase === "instructions") press("Space");
    if (phase === "wait" && delay < 0) { played.push(null); press("Space"); }
    if (phase !== "stimulus") return;
    const place = played.push(null) - 1, colour = colours.indexOf(stage.className) + 1;
    if (delay === null) return;
    requestAnimationFrame(() => {
      const seenMs = performance.now();
      setTimeout(() => {
        played[place] = performance.now() - seenMs;
        press(colour ? `Digit${colour}` : "Space");
      }, delay);
    });
  }).observe(stage, { attributeFilter: ["data-phase"], attributeOldValue: true });
  if (stage.dataset.phase === "instructions") press("Space");
}"""


def hurried(tasks, trials, **changes):
    """The real plan's last trials, with short waits."""
    (step,) = make_plan(tasks, seed=1)
    kept = [
        own.model_copy(update={"wait_ms": min(own.wait_ms, 100)}) for own in step.trials[-trials:]
    ]
    return step.model_copy(update={"trials": kept, "feedback_ms": 30} | changes)


@contextmanager
def session(folder, *plan, warnings=None, **options):
    warn = pytest.fail if warnings is None else warnings.append
    participant = Participant("p1", "night")
    with running_session(folder, participant, list(plan), 1, warn=warn, **options) as running:
        yield running.site.address, running.state


def play(page, address, delays_ms):
    page.goto(address)
    page.evaluate(PLAYER, delays_ms)


def wait_until(condition):
    deadline_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("step", "delays_ms", "expected"),
    [
        (hurried("pvt", 5), [200, 250, -1, 600, 150], {"trials": 4, "false_starts": 1}),
        (hurried("pvt-b", 4), [400, 150, 380, 200], {"trials": 4}),
        (hurried("srt", 4), [300, -1, 200, 250], {"trials": 3, "anticipations": 1}),
        (hurried("stroop", 4, limit_ms=1000), [300, None, 400, 200], {"accuracy": 0.75}),
        (
            hurried("gonogo:4", 4, limit_ms=900),
            [250, None, 300, 200],
            {"first_half_commissions": 1, "omissions": 0},
        ),
    ],
    ids=lambda value: getattr(value, "task", ""),
)
def test_scripted_delays_are_recovered(step, delays_ms, expected, page, tmp_path):
    with session(tmp_path, step) as (address, state):
        play(page, address, delays_ms)
        page.get_by_text("Finished").wait_for()
        assert state.is_finished.is_set()
    log = read_log(state.logs.folder / f"task-01-{step.task}.csv")
    errors_ms = log.rows["rt_ms"].to_numpy() - np.array(page.evaluate("played"), float)
    assert np.isfinite(errors_ms).sum() == sum((delay or 0) > 0 for delay in delays_ms)
    assert np.nanmedian(np.abs(errors_ms)) < TWO_FRAMES_MS
    assert outcomes_of(log).items() >= expected.items()


def test_a_pvt_ends_by_the_clock_and_a_time_out_is_recorded(page, tmp_path):
    with session(tmp_path, hurried("pvt", 50, duration_ms=300, limit_ms=500)) as (address, state):
        play(page, address, [None])
        page.get_by_text("Finished").wait_for()
    assert read_log(state.logs.folder / "task-01-pvt.csv").rows["rt_ms"].to_list() == [500]


def test_closing_the_tab_loses_no_trial_and_the_session_goes_on(browser, page, tmp_path):
    with session(tmp_path, hurried("pvt", 3, feedback_ms=200)) as (address, state):
        first = browser.new_page()
        play(first, address, [150, 150, None])
        first.wait_for_function(
            "played[1] && stage.dataset.phase !== 'stimulus' || played.length > 2"
        )
        first.close()
        wait_until(lambda: state.logs.progress[0].trial == 2)
        play(page, address, [150])
        page.get_by_text("Finished").wait_for()
    rows = pl.read_csv(state.logs.folder / "task-01-pvt.csv")
    assert rows["trial"].to_list() == [1, 2, 3]
    assert rows["onset_s"].is_sorted()


def test_a_pvt_pauses_when_the_page_loses_focus_and_the_pause_is_not_its_time(page, tmp_path):
    with session(tmp_path, hurried("pvt", 3, duration_ms=3000)) as (address, state):
        play(page, address, [None, 150, 150])
        page.wait_for_function("played.length")
        page.evaluate("dispatchEvent(new Event('blur'))")
        page.get_by_text("Paused").wait_for()
        page.wait_for_timeout(3000)
        assert page.evaluate("played.length") == 1
        page.evaluate("dispatchEvent(new Event('focus'))")
        page.keyboard.press("Space")
        page.get_by_text("Finished").wait_for()
    path = state.logs.folder / "task-01-pvt.csv"
    assert (len(read_log(path).rows), read_log(path).left_out) == (2, 1)
    rows = pl.read_csv(path)
    assert rows["onset_s"].diff()[1] - rows["elapsed_ms"].diff()[1] / 1000 > 3
    assert pl.read_csv(state.logs.folder / "focus.csv")["has_focus"].to_list() == [0, 1]


@pytest.mark.parametrize("task", ["stroop", "gonogo"])
def test_the_page_says_what_is_practice_and_how_long_it_takes(task, page, tmp_path):
    (step,) = make_plan(task, 1)
    practice = sum(not trial.block for trial in step.trials)
    step = step.model_copy(update={"trials": step.trials[practice - 1 :]})
    length = {"stroop": "about 3 minutes", "gonogo": "about 21 minutes"}[task]

    def answer_one(after_text):
        page.get_by_text(after_text).wait_for()
        assert length in page.inner_text("#words")
        page.keyboard.press("Space")
        page.wait_for_function("['stimulus', 'blank'].includes(stage.dataset.phase)")
        page.wait_for_timeout(50)
        page.keyboard.press("1" if task == "stroop" else "Space")

    with session(tmp_path, step) as (address, state):
        page.goto(address)
        answer_one("1 trial for practice")
        page.get_by_text("Practice is over").wait_for()
        with pytest.raises(LidwatchError, match="stopped in practice"):
            read_log(state.logs.folder / f"task-01-{task}.csv")
        answer_one("Practice is over")
        wait_until(lambda: state.logs.progress[0].trial >= 2)
        page.reload()
        page.get_by_text("your answers count").wait_for()
        assert "practice" not in page.inner_text("#words").lower()
    assert "incomplete" in read_log(state.logs.folder / f"task-01-{task}.csv").notes[0]


def test_the_command_gives_the_tasks_in_order_and_keeps_an_earlier_session(page, tmp_path):
    command = [sys.executable, "-m", "lidwatch", "study", "run", "--no-open", "--out", tmp_path]
    command += ["--person", "../p1", "--session", "night", "--tasks", "KSS, kss"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            page.goto(process.stdout.readline().split()[-1])
            page.get_by_text("Some signs of sleepiness").click()
            page.locator("#scale").wait_for(state="hidden")
            page.locator("#scale").wait_for()
            page.keyboard.press("8")
            assert process.wait(30) == 0
        finally:
            process.kill()
    logs = sorted(tmp_path.glob("*/task-*.csv"))
    assert [outcomes_of(read_log(path))["kss"] for path in logs] == [6, 8]
    again = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert "holds a session already" in again.stderr


def test_the_camera_is_recorded_on_the_tasks_clock(lamp_camera, page, tmp_path):
    camera = lamp_camera.address
    with session(tmp_path, *make_plan("kss,kss", 1), camera=Camera(camera)) as (address, _):
        page.goto(address)
        page.get_by_text("Rather alert").click()
        lamp_camera.is_lit = True
        page.get_by_text("Very alert").click()
        page.get_by_text("Finished").wait_for()
    (found,) = read_study(tmp_path)
    first_s, second_s = (log.rows["onset_s"][0] for _, log in found.logs)
    frames = VideoFile(*found.chunks).frames()
    assert first_s - 0.25 < next(own.time_s for own in frames if own.gray.mean() > 100) < second_s


def test_no_session_starts_without_its_camera(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        camera = f"http://127.0.0.1:{server.server_port}/"
        with (
            pytest.raises(LidwatchError, match="Check the camera"),
            session(tmp_path, *make_plan("kss", 1), camera=Camera(camera)),
        ):
            pass
        server.shutdown()
    assert not list(tmp_path.iterdir())


def test_plans_follow_their_protocols_and_their_seed():
    tasks = "pvt,pvt-b,stroop,go/no-go"
    plan = pvt, brief, stroop, gonogo = make_plan(tasks, 5)
    assert plan == make_plan(tasks, 5) != make_plan(tasks, 6)
    for step, minutes, range_ms in ((pvt, 10, (2000, 10_000)), (brief, 3, (1000, 4000))):
        intervals_ms = [trial.wait_ms + step.feedback_ms for trial in step.trials]
        assert (min(intervals_ms), max(intervals_ms)) == pytest.approx(range_ms, abs=100)
        assert step.duration_ms == minutes * 60_000
    tested = Counter((trial.condition, trial.answer) for trial in stroop.trials if trial.block)
    assert list(tested.values()) == [6] * 12
    assert all(
        (own.stimulus == own.answer) == (own.condition == "congruent") for own in stroop.trials
    )
    assert Counter(own.block for own in gonogo.trials if own.condition == "go") == {
        0: 5,
        1: 72,
        2: 248,
    }


@pytest.mark.parametrize("tasks", ["", "tetris", "drive", "pvt:0", "pvt:ten", "pvt:nan", "srt:1e9"])
def test_a_wrong_list_of_tasks_is_refused(tasks):
    with pytest.raises(LidwatchError):
        make_plan(tasks, 1)
