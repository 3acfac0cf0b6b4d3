"""The real command and a real browser, through kills, stray tabs and a full disk."""

import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import av
import numpy as np
import polars as pl
import pytest

from lidwatch.errors import LidwatchError
from lidwatch.sources.camera import Camera
from lidwatch.sources.video import VideoFile
from lidwatch.sources.video.losses import describe
from lidwatch.study.session.answers import Answer, AnswerLogs
from lidwatch.study.session.journal import camera_files, video_end_s
from lidwatch.study.session.plan import make_plan
from lidwatch.study.session.running import Participant, running_session
from lidwatch.study.session.scoring import read_session
from tests.study.test_session import PLAYER, wait_until
from tests.support import is_private


@pytest.fixture
def start(tmp_path):
    """Starts `study run`, and gives its process with the page's address."""
    processes = []

    def start(tasks, *options, person="anna"):
        command = [sys.executable, "-m", "lidwatch", "study", "run", "--no-open", "--out", tmp_path]
        command += ["--person", person, "--session", "1", "--tasks", tasks, *map(str, options)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(process := subprocess.Popen(command, text=True, **pipes))
        process.address = process.stdout.readline().split()[-1]
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def new_tab(browser):
    """Opens tabs of one browser profile, which share its storage."""
    context, errors = browser.new_context(), []
    context.on("weberror", errors.append)

    def new_tab(address):
        tab = context.new_page()
        tab.goto(address)
        return tab

    yield new_tab
    context.close()
    assert not errors


def kill(process):
    process.kill()
    process.wait()


def rate(tab, rating):
    tab.locator(f"#scale button[value='{rating}']").click()


def ratings(folder):
    return [pl.read_csv(path)["response"].item() for path in sorted(folder.glob("task-*-kss.csv"))]


def brightness_by_time(piece):
    with av.open(str(piece)) as container:
        frames = container.decode(video=0)
        return np.array([(own.time, own.to_ndarray(format="gray").mean()) for own in frames]).T


def test_a_killed_session_goes_on_with_its_answers_and_its_video(
    start, new_tab, lamp_camera, tmp_path
):
    command, folder = ("kss,srt:3,kss,kss", "--camera", lamp_camera.address), tmp_path / "anna-1"
    first = start(*command)
    tab = new_tab(first.address)
    rate(tab, 2)
    wait_until(lambda: ratings(folder))
    kill(first)
    tab.evaluate(PLAYER, [200, 300, 400])
    tab.locator("#scale").wait_for()
    assert tab.locator("#trouble").is_visible()

    second = start(*command)
    assert "Task 2, the simple reaction test" in second.stdout.readline()
    tab.locator("#trouble").wait_for(state="hidden")
    rate(tab, 5)
    lamp_camera.is_lit = True
    rate(tab, 8)
    assert second.wait(30) == 0

    logs = list(read_session(folder).logs.values())
    assert ratings(folder) == [2, 5, 8]
    assert logs[1].rows["rt_ms"].to_list() == pytest.approx(tab.evaluate("played"), abs=150)
    assert [piece.name for piece in camera_files(folder)] == ["camera.mkv", "camera-002.mkv"]
    (killed_s, _), (later_s, light) = map(brightness_by_time, camera_files(folder))
    rated_s = [logs[at].rows["onset_s"][0] for at in (0, 2, 3)]
    assert killed_s[0] == 0
    assert rated_s[0] - 0.5 < killed_s[-1] < logs[1].span_s[0] < logs[1].span_s[1] < later_s[0]
    assert rated_s[1] - 0.25 < later_s[light > 100][0] < rated_s[2]
    for piece in camera_files(folder):
        video = VideoFile(piece)
        assert list(video.frames())
        assert "cut short" not in str(
            [*describe(video.facts.losses, video.facts.stated_duration_s)]
        )
        assert is_private(piece)


def test_a_stale_tab_keeps_its_answers_for_its_own_person(start, new_tab, tmp_path):
    annas = start("kss,kss,kss")
    stale = new_tab(annas.address)
    stale.locator("#scale").wait_for()
    kill(annas)
    rate(stale, 9)

    bens = start("kss", "--port", urlsplit(annas.address).port, person="ben")
    stale.get_by_text("It is for anna").wait_for()
    assert not stale.locator("#scale").is_visible()
    assert "another session" in bens.stderr.readline()
    stale.reload()
    stale.get_by_role("button", name="Begin as ben").wait_for()
    assert not stale.locator("#scale").is_visible()
    stale.close()
    rate(new_tab(bens.address), 1)
    assert bens.wait(30) == 0

    tab = new_tab((annas := start("kss,kss,kss")).address)
    rate(tab, 7)
    rate(tab, 6)
    assert annas.wait(30) == 0
    assert (ratings(tmp_path / "anna-1"), ratings(tmp_path / "ben-1")) == ([9, 7, 6], [1])
    assert tab.evaluate("localStorage.length") == 0


def test_only_one_tab_gives_the_tasks_and_no_answer_is_dropped(start, new_tab, page, tmp_path):
    command, folder = start("kss,kss,kss"), tmp_path / "anna-1"
    first = new_tab(command.address)
    rate(first, 1)
    second = new_tab(command.address)
    first.get_by_text("The session goes on in another tab").wait_for()
    first.keyboard.press("9")

    # This tab is cut off, and so does not hear that another browser has taken over.
    second.locator("#scale").wait_for()
    second.route("**/*", lambda route: route.abort())
    page.goto(command.address)
    rate(page, 2)
    wait_until(lambda: len(ratings(folder)) == 2)
    rate(second, 8)
    second.unroute("**/*")
    second.get_by_text("This tab has stopped").locator("visible=true").wait_for()
    assert "set-aside.csv" in command.stderr.readline()

    first.get_by_role("button", name="Go on here").click()
    page.get_by_text("The session goes on in another tab").wait_for()
    rate(first, 3)
    assert command.wait(30) == 0
    assert ratings(folder) == [1, 2, 3]
    assert pl.read_csv(folder / "set-aside.csv")["step", "response"].rows() == [(2, 8)]


def test_an_answer_whose_reply_was_lost_is_kept_once_even_across_a_kill(start, new_tab, tmp_path):
    def lose_the_reply(route):
        route.fetch()
        replies.append(route.abort())

    command, replies = start("kss"), []
    tab = new_tab(command.address)
    tab.route("**/answer?*", lose_the_reply)
    rate(tab, 4)
    wait_until(lambda: tab.wait_for_timeout(20) or len(replies) > 1)
    tab.close()
    kill(command)
    new_tab((command := start("kss")).address).get_by_text("Finished").wait_for()
    assert command.wait(30) == 0
    assert ratings(tmp_path / "anna-1") == [4]
    assert not (tmp_path / "anna-1/set-aside.csv").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's files")
def test_a_full_disk_tears_no_row_and_loses_no_answer(start, new_tab, lamp_camera, tmp_path):
    """A limit on the size of files stands in for it: a write takes what fits, and then fails."""
    import resource

    def limit(size):
        resource.prlimit(command.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    command, folder = start("srt:3,kss", "--camera", lamp_camera.address), tmp_path / "anna-1"
    limit(230)  # the header, a row and part of the next
    tab = new_tab(command.address)
    tab.evaluate(PLAYER, [200, 200, 200])
    tab.locator("#scale").wait_for()
    tab.locator("#trouble").wait_for()
    warnings = command.stderr.readline() + command.stderr.readline()
    assert "No video since" in warnings
    assert "answers are not being saved" in warnings
    wait_until(lambda: (folder / "task-01-srt.csv").read_text().endswith(",0\n"))
    assert len(pl.read_csv(folder / "task-01-srt.csv")) < 3

    limit(resource.RLIM_INFINITY)
    assert "The video is back" in command.stderr.readline()
    rate(tab, 3)
    assert command.wait(30) == 0
    assert pl.read_csv(folder / "task-01-srt.csv")["trial"].to_list() == [1, 2, 3]
    (before_s, _), (after_s, _) = map(brightness_by_time, camera_files(folder))
    assert before_s[-1] + 2 < after_s[0]
    assert after_s[-1] == pytest.approx(
        pl.read_csv(folder / "task-02-kss.csv")["onset_s"][0], abs=2
    )


def session(out, tasks="kss,kss", names=("a-b", "c"), seed=1, warn=pytest.fail, **options):
    plan = make_plan(tasks, seed)
    return running_session(out, Participant(*names), plan, seed, warn=warn, **options)


@pytest.mark.parametrize(
    ("failure", "cause"), [("is_away", "Check the camera"), ("is_frozen", "frozen")]
)
def test_a_lost_camera_is_told_while_it_is_lost(failure, cause, lamp_camera, tmp_path):
    warnings = []
    with session(tmp_path, camera=Camera(lamp_camera.address), warn=warnings.append):
        setattr(lamp_camera, failure, True)
        wait_until(lambda: warnings)
    lost, summary = map(str, warnings)
    assert lost.startswith("No video since")
    assert cause in lost
    assert "no video after" in summary


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tasks": "kss,pvt:5"}, "began with --tasks kss,pvt:0.5 --seed 1"),
        ({"seed": 2}, "--seed 1"),
        ({"names": ("a", "b-c")}, "session 'c' of person 'a-b'"),
        ({"camera": Camera("0")}, "began without a camera"),
    ],
)
def test_only_the_same_session_goes_on(changes, message, tmp_path):
    with (
        session(tmp_path, "kss,pvt:0.5"),
        pytest.raises(LidwatchError, match="is giving this session"),
        session(tmp_path, "kss,pvt:0.5"),
    ):
        pass
    with (
        pytest.raises(LidwatchError, match=message),
        session(tmp_path, **{"tasks": "kss,pvt:0.5"} | changes),
    ):
        pass


def test_a_session_waits_for_its_own_port(tmp_path):
    with session(tmp_path) as (site, *_):
        port = urlsplit(site.root).port
    with (
        socket.create_server(("127.0.0.1", port)),
        pytest.raises(LidwatchError, match=f"Port {port}, at which"),
        session(tmp_path),
    ):
        pass


def test_a_session_of_the_first_release_is_left_alone(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released/0.1.0/study", tmp_path / "study")
    with (
        pytest.raises(LidwatchError, match="holds a session already"),
        session(tmp_path / "study", names=("Zoë", "rested")),
    ):
        pass
    assert len(read_session(tmp_path / "study/Zoë-rested").logs) == 5


@pytest.mark.parametrize(("wall_shift_s", "expected_s"), [(-95, 95), (3600, 1)])
def test_the_clock_goes_on_after_the_machine_has_started_again(
    wall_shift_s, expected_s, lamp_camera, tmp_path
):
    folder = tmp_path / "a-b-c"
    with session(tmp_path, camera=Camera(lamp_camera.address)):
        ended_s = time.monotonic()
    filmed_s, manifest = video_end_s(folder), json.loads((folder / "session.json").read_text())
    manifest["resumption"]["zero_monotonic_s"] += 1e6
    manifest["resumption"]["zero_unix_s"] += wall_shift_s
    (folder / "session.json").write_text(json.dumps(manifest))
    (folder / "camera-002.mkv").touch()  # killed as it was made
    with session(tmp_path, camera=Camera(lamp_camera.address)):
        slack_s = time.monotonic() - ended_s + 1
    _, later = camera_files(folder)
    assert expected_s - 0.5 < brightness_by_time(later)[0][0] - filmed_s < expected_s + slack_s


def test_a_log_torn_at_any_byte_is_whole_once_the_page_has_sent_it_again(tmp_path):
    plan, path = make_plan("srt:2", 1), tmp_path / "task-01-srt.csv"
    same = {"rt_ms": 250.5, "response": "space", "frame_ms": 0, "focus_lost": False}
    answers = [Answer(step=0, trial=at, onset_s=at / 3, elapsed_ms=1, **same) for at in range(2)]
    assert all(map(AnswerLogs(tmp_path, plan).add_answer, answers))
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        assert all(map(AnswerLogs(tmp_path, plan).add_answer, answers))
        assert path.read_bytes() == whole
