"""Is every recorded alert delivered? `python -m benchmarks.live_kills [KILLS]`.

The monitor is killed with SIGKILL at random moments while mosquitto is stopped and started at
others. It replays staged footage, which gives an alert about every other second, at full speed.
"""

import csv
import random
import signal
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.live_rig import Broker, MonitorProcess, Subscriber, wait_for
from benchmarks.timing import print_table
from lidwatch import demo
from lidwatch.demo.staging import write_clip
from lidwatch.store.folder import ALERTS, SUMMARY


class Outcome(NamedTuple):
    broker_stops: int
    recorded: int
    """Alerts in an alerts.csv or on standard output."""
    missing: int
    under_two_ids: int
    sent_again: int
    unfinished_folders: int


def run_kills(folder: Path, clip: Path, kills: int, longest_life_s: float = 3.0) -> Outcome:
    chance, out, printed = random.Random(0), folder / "out", set()
    is_over, stops = threading.Event(), []

    def upset(broker: Broker, chance: random.Random) -> None:
        while not is_over.wait(chance.uniform(0, longest_life_s)):
            broker.stop()
            stops.append(is_over.wait(chance.uniform(0, 2 * longest_life_s)))
            broker.start()

    with Broker(folder) as broker, Subscriber(broker.port) as fleet:
        arguments = (clip, "--out", out, "--mqtt", broker.address, "--pace", 0, "--no-dashboard")
        upsetter = threading.Thread(target=upset, args=(broker, random.Random(1)))
        upsetter.start()
        try:
            for _ in range(kills):
                with MonitorProcess(*arguments) as monitor:
                    monitor.wait_for(type="alert")
                    time.sleep(chance.uniform(0, longest_life_s))
                    monitor.end(signal.SIGKILL)
                printed |= {alert["id"] for alert in monitor.messages(type="alert")}
        finally:
            is_over.set()
            upsetter.join()
        with MonitorProcess(*arguments, "--pace", 1) as monitor:
            monitor.wait_for(undelivered=0)
            monitor.end()
        recorded = printed | {
            row["id"]
            for table in out.glob(f"*/{ALERTS}")
            for row in csv.DictReader(table.read_text().splitlines())
        }
        with suppress(TimeoutError):
            wait_for(lambda: recorded <= {each["id"] for each in fleet.messages(type="alert")}, 20)
    heard, ids = fleet.messages(type="alert"), defaultdict(set)
    for alert in heard:
        ids[alert["utc"], alert["time_s"], alert["kind"]].add(alert["id"])
    return Outcome(
        len(stops),
        len(recorded),
        len(recorded - {alert["id"] for alert in heard}),
        sum(len(own) > 1 for own in ids.values()),
        len(heard) - len(ids),
        sum(not (record.parent / SUMMARY).exists() for record in out.glob("*/monitor.json")),
    )


if __name__ == "__main__":
    kills = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    with tempfile.TemporaryDirectory() as scratch:
        clip, face = Path(scratch) / "naps.mp4", demo.talking_face()
        numbers = demo.awake(2) + (demo.closure(1.1) + demo.awake(0.6)) * 60
        write_clip(clip, (face[number] for number in numbers), demo.FPS)
        outcome = run_kills(Path(scratch), clip, kills)
    header = ("Kills", *(name.replace("_", " ").capitalize() for name in Outcome._fields))
    print_table(header, [(kills, *outcome)])
    sys.exit(bool(outcome.missing or outcome.under_two_ids))
