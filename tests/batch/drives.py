"""Made-up drives, as tables of eye openness."""

import time

import numpy as np

from tests.support import lid_signal, write_table

TABLES = ("frames.csv", "events.csv", "windows.csv", "alerts.csv", "episodes.csv")


def write_drive(path, shut_s=0.0, seconds=40):
    """A blink every four seconds, and at 21.5 s a closure that lasts `shut_s`."""
    time_s = np.arange(seconds * 30) / 30
    closures = [
        (start_s, 0.08, 0.06, 0.15) for start_s in range(2, seconds - 1, 4) if not 20 < start_s < 30
    ]
    closures += [(21.5, 0.2, shut_s, 0.3)] * bool(shut_s)
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_table(path, time_s=time_s, eye=lid_signal(time_s, sorted(closures)))


def tables_in(out):
    """The bytes of every result table under `out`."""
    found = (path for name in TABLES for path in out.glob(f"[!.]*/{name}"))
    return {str(path.relative_to(out)): path.read_bytes() for path in found}


def statuses(batch):
    return {outcome.folder.name: outcome.status for outcome in batch.outcomes}


def wait_until(condition, limit_s=120):
    deadline_s = time.monotonic() + limit_s
    while not (found := condition()):
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.01)
    return found
