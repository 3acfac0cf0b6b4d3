import csv
import os
import uuid

from lidwatch.pilot.boxes import open_fleet
from lidwatch.pilot.decisions import DecisionRequest, Ledger, decide
from lidwatch.pilot.episodes import recorded_episodes

PLANTED = ["false", "true", "true", "false", "true", "false", "true", "false", "true"]


def episodes_in(*paths):
    return [each for run in open_fleet(paths).runs for each in recorded_episodes(run)]


def stored(*paths):
    """What the disk says of each episode."""
    episodes = episodes_in(*paths)
    ledger = Ledger(part.shift for episode in episodes for part in episode.parts)
    return [ledger.judgement(episode) for episode in episodes]


def request(judgement, before="unreviewed"):
    return DecisionRequest(id=uuid.uuid4().hex, before=before, judgement=judgement, saw_clip=True)


def judge(path, judgements):
    for episode, judgement in zip(episodes_in(path), judgements, strict=False):
        decide(episode, request(judgement))


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def cut_off(folder, share):
    """As a power cut leaves it."""
    (folder / "summary.json").unlink()
    os.truncate(log := folder / "observations.bin", int(log.stat().st_size * share))
    with (folder / "episodes.csv").open("a") as file:
        file.write("3,17.")
