"""The names of a monitor's clips, and finding an episode's from a stored folder.

Clips lie in `clips/` beside the result folders, and are matched by name and never by path, so the
whole can be copied anywhere. An alert's id is its run's id and a number.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from lidwatch.analysis.alerts import Episode
from lidwatch.errors import LidwatchError
from lidwatch.store import folder as files
from lidwatch.store.summary import MonitorRecord, read_record
from lidwatch.store.tables import read_columns, read_episodes

CLIPS = "clips"
CLIP_NAME = re.compile(
    r"\d{8}T\d{6}Z-(?:episode(?P<episode>\d+)-)?[a-z]+-(?P<alert>(?P<run>[0-9a-f]{16})-\d+)\.mp4"
)
"""Those of 0.1.0 have no episode."""
# In 0.1.0 an alert shared the clip under way, which went on until the frame after one of these.
_SHARED_AFTER_LAST_S, _SHARED_AFTER_FIRST_S = 3.1, 10.1


class _Sounded(NamedTuple):
    time_s: float
    id: str
    kind: str
    repeat: int

    @property
    def run(self) -> str:
        return self.id.partition("-")[0]


def clip_name(first_alert: Mapping[str, Any]) -> str:
    """What an episode's clip is called, from the message of its first alert."""
    stamp = re.sub(r"[-:]|\.\d+", "", first_alert["utc"])
    return "{}-episode{episode}-{kind}-{id}.mp4".format(stamp, **first_alert)


def clip_of(result_folder: Path | str, episode_number: int) -> Path | None:
    """The clip of an episode in a monitor's folder, if one was made and is still there."""
    folder = Path(result_folder).resolve()
    if not ((folder / files.MONITOR_RECORD).is_file() and (folder.parent / CLIPS).is_dir()):
        return None
    episode = next((each for each in read_episodes(folder) if each.episode == episode_number), None)
    if episode is None or (run := _run_of(folder)) is None:
        return None
    shared = {}
    for path in (folder.parent / CLIPS).glob(f"*-{run}-*.mp4"):
        if name := CLIP_NAME.fullmatch(path.name):
            if name["episode"] is None:
                shared[name["alert"]] = path
            elif int(name["episode"]) == episode_number:
                return path
    return _shared_clip(folder, episode, run, shared) if shared else None


def _alerts_in(folder: Path) -> list[_Sounded]:
    columns = {"time_s": float, "id": str, "kind": str, "repeat": int}
    return [_Sounded(*cells) for cells in read_columns(folder / files.ALERTS, columns)]


def _records(out: Path) -> Iterator[tuple[Path, MonitorRecord]]:
    for path in out.glob(f"*/{files.MONITOR_RECORD}"):
        with suppress(OSError, LidwatchError):
            yield path.parent, read_record(path, MonitorRecord)


def _run_of(folder: Path) -> str | None:
    """How its alerts' ids begin. A folder with only the tail of an episode may have no alert."""
    if alerts := _alerts_in(folder):
        return alerts[0].run
    run_id = read_record(folder / files.MONITOR_RECORD, MonitorRecord).run_id
    for other, record in _records(folder.parent):
        with suppress(LidwatchError):
            if run_id and record.run_id == run_id and (alerts := _alerts_in(other)):
                return alerts[0].run
    return None


def _shared_clip(folder: Path, episode: Episode, run: str, clips: dict[str, Path]) -> Path | None:
    """Follows 0.1.0's rule through the run. There, an episode starts with its first alert."""
    wanted = {alert.id for alert in _alerts_in(folder) if alert.time_s == episode.start_s}
    alerts = list[_Sounded]()
    for other, record in _records(folder.parent):
        with suppress(LidwatchError):
            alerts += (
                alert._replace(time_s=alert.time_s + record.run_time_s)
                for alert in _alerts_in(other)
                if alert.run == run
            )
    clip, first_s, last_s = None, -inf, -inf
    by_kind: dict[str, Path | None] = {}
    for time_s, alert_id, kind, repeat in sorted(alerts):
        if not repeat:
            if alert_id in clips:
                clip, first_s = clips[alert_id], time_s
            elif time_s > min(last_s + _SHARED_AFTER_LAST_S, first_s + _SHARED_AFTER_FIRST_S):
                clip = None
            by_kind[kind], last_s = clip, time_s
        if alert_id in wanted:
            return by_kind.get(kind)
    return None
