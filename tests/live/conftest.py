import itertools
import time

import pytest

from benchmarks.live_rig import Broker
from lidwatch import demo
from lidwatch.analysis.alerts import Alert
from lidwatch.analysis.analyser import Update
from lidwatch.demo.staging import write_clip
from lidwatch.live.messages import MessageMaker
from lidwatch.live.tick import Tick
from lidwatch.live.workers import Problems
from tests.support import program


@pytest.fixture
def problems():
    return Problems()


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path, program=program("mosquitto")) as server:
        yield server


@pytest.fixture(scope="session")
def naps_clip(face, tmp_path_factory):
    """Staged: about 65 s with a microsleep every other second."""
    numbers = demo.awake(1.5) + (demo.closure(1.1) + demo.awake(0.6)) * 30
    path = tmp_path_factory.mktemp("clips") / "naps.mp4"
    write_clip(path, (face[number] for number in numbers), demo.FPS)
    return path


@pytest.fixture
def tick():
    """Makes ticks with no picture: `tick(new alerts..., standing=kinds, state=...)`."""
    maker, times_s, given = MessageMaker("cab"), itertools.count(1.0), {}

    def make(*kinds, standing=None, state="watching"):
        time_s = next(times_s)
        given.update({kind: Alert(time_s, kind, "eyes shut; $(touch x)") for kind in kinds})
        update = Update(alerts=[given[kind] for kind in kinds])
        messages = maker.of_update(update, time_s)
        messages.append(
            maker.make("status", time_s, {"state": state, "alarm_works": True, "problems": {}})
        )
        stands = [given[kind] for kind in (kinds if standing is None else standing)]
        return Tick(time_s, None, time.monotonic(), update, stands, messages)

    return make


@pytest.fixture(scope="session")
def nap_clip(face, tmp_path_factory):
    """Staged: 2 s that end in a microsleep."""
    numbers = demo.awake(0.6) + demo.closure(1.2)
    path = tmp_path_factory.mktemp("clips") / "nap.mp4"
    write_clip(path, (face[number] for number in numbers), demo.FPS)
    return path
