import json
import shutil
import sys
import time
from contextlib import closing

import numpy as np
import pytest

from benchmarks.live_rig import wait_for
from lidwatch import __version__, load_settings
from lidwatch.live import dashboard as dashboard_module
from lidwatch.live import disk, sound
from lidwatch.live.dashboard import HEALTH_PATH, Dashboard
from lidwatch.live.monitor import Monitor
from lidwatch.live.sources import NoSource
from lidwatch.serving import serving
from lidwatch.sources.camera import Arrival
from lidwatch.sources.video import Frame
from lidwatch.sources.video.freeze import FreezeDetector
from tests.live.support import Listener, get, replay


class Pictures(NoSource):
    """Gives pictures at 15 fps. `None` is no frame, and a function is called between frames."""

    def __init__(self, steps):
        super().__init__()
        self._steps = steps

    def arrivals(self, should_stop):
        time_s, freeze = 0.0, FreezeDetector()
        for step in self._steps:
            if callable(step):
                step()
                continue
            if frame := None if step is None else Frame(time_s, step):
                freeze.check(frame)
            yield Arrival(time_s, frame, time.monotonic())
            time_s += 1 / 15


def noisy(picture, count, noise=4):
    random = np.random.default_rng(0)
    shape = np.shape(picture) or (288, 360)
    return [
        np.clip(picture + random.normal(0, noise, shape), 0, 255).astype("u1") for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("view", "told"),
    [
        (lambda face: noisy(8, 40), "it is black. The lens is covered"),
        (lambda face: noisy(0, 40, noise=0), "it is black. The lens is covered"),
        (lambda face: noisy(250, 40), "it is blank. The lens is covered"),
        (lambda face: noisy(np.mgrid[:288, :360][1] / 3 + 40, 40), "it is blank"),
        (lambda face: [face[0]] * 40, "it has frozen"),
        (lambda face: noisy(8, 20), ""),  # a hand passes
        (lambda face: noisy(np.tile(face[0][:, :60], 6), 40), ""),  # the cab, with nobody in it
    ],
)
def test_a_blinded_camera_is_a_problem_until_it_sees_again(face, problems, view, told):
    source = Pictures(
        [*face[120:125], *view(face), lambda: seen.append(problems.current()), *face[125:130]]
    )
    heard, seen = Listener(), []
    Monitor(source, load_settings(), None, "cab", problems).run([heard], lambda: False)
    statuses = heard.of_type("status")
    assert bool(seen[0]) == bool(told)
    assert seen[0].get("picture", "").startswith(told)
    assert any(each["problems"] and not each["alarm_works"] for each in statuses) == bool(told)
    assert (statuses[-2]["problems"], statuses[-2]["alarm_works"]) == ({}, True)


def test_status_tells_the_version_the_settings_and_the_free_disk(
    nap_clip, tmp_path, capfd, monkeypatch
):
    monkeypatch.setattr(disk, "LOW_MB", 1e12)
    replay(nap_clip, out=tmp_path, jsonl=True)
    status = json.loads(capfd.readouterr().out.splitlines()[-1])
    assert (status["version"], status["muted"]) == (__version__, True)
    assert status["free_disk_mb"] == pytest.approx(shutil.disk_usage(tmp_path).free / 1e6, abs=2000)
    assert "are free" in status["problems"]["disk"]
    same, other = ({"monitor.mqtt": "mqtt://a:b@c", "alerts.sleep_s": 3}, {"alerts.sleep_s": 4})
    assert status["settings_digest"] == load_settings(overrides=same).digest()
    assert status["settings_digest"] != load_settings(overrides=other).digest()


def test_healthz_is_200_only_while_the_alarm_works(face, problems, monkeypatch):
    answers = {}

    def ask(when):
        return lambda: answers.update({when: get(site.root + "healthz")[:2]})

    def hang():
        with monkeypatch.context() as patch:
            patch.setattr(dashboard_module, "HUNG_AFTER_S", -1)
            ask("hung")()

    def failing(*parts):
        return lambda: [
            problems.update(each, "no" if each in parts else None) for each in all_parts
        ]

    all_parts, driver = ("sound", "hook", "mqtt"), iter(face[120:])
    steps = [
        *(ask("starting"), next(driver), ask("ok: watching"), hang),
        *(None, ask("no picture"), next(driver), ask("ok: back")),
        *(failing("sound", "mqtt"), next(driver), ask("ok: the hook is left")),
        *(failing("sound", "hook"), next(driver), ask("unheard"), failing()),
        *(*noisy(np.tile(face[0][:, :60], 6), 18), ask("ok: a short look away")),
        *(*noisy(np.tile(face[0][:, :60], 6), 10), ask("fault")),
    ]
    settings = load_settings(overrides={"monitor.hook": "buzzer", "alerts.fault_s": 1.5})
    monitor = Monitor(Pictures(steps), settings, None, "cab", problems)
    dashboard = Dashboard(monitor)
    with serving(dashboard.app, "dashboard", open_paths=[HEALTH_PATH]) as site:
        monitor.run([dashboard], lambda: False)
        ask("stopped")()
        assert "set-cookie" not in get(f"{site.root}healthz?token=guess")[2]
        assert {get(site.root + path)[0] for path in ("healthz/", "healthz/../state")} == {401}
    assert len(answers) == 10
    assert answers == {
        when: (200, b"ok\n") if when.startswith("ok") else (503, b"not working\n")
        for when in answers
    }


@pytest.mark.skipif(sys.platform != "linux", reason="the players are Linux's")
def test_a_speaker_that_comes_late_stops_being_a_problem(tmp_path, monkeypatch, problems):
    monkeypatch.setattr(sound, "CHIME_AGAIN_S", 0.01)
    player = shutil.which("cat")
    monkeypatch.setenv("PATH", str(tmp_path))
    with closing(sound.Sound(problems)):
        wait_for(problems.current)
        (tmp_path / "paplay").symlink_to(player)
        wait_for(lambda: not problems.current())
