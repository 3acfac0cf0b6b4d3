import json
import os
import shutil
from pathlib import Path

import pytest

from lidwatch import LidwatchError, demo
from lidwatch.demo.staging import write_clip
from lidwatch.live.finishing import recording_lock
from lidwatch.live.quota import Quota
from tests.live.support import replay

RELEASED = Path(__file__).parents[1] / "released/0.1.0"


@pytest.fixture(scope="module")
def shifts(face, nap_clip, tmp_path_factory):
    """A monitor's folder without an episode, and one with."""
    out = tmp_path_factory.mktemp("shifts")
    write_clip(out / "quiet.mp4", (face[number] for number in demo.awake(1)), demo.FPS)
    return {"quiet": replay(out / "quiet.mp4", out=out), "nap": replay(nap_clip, out=out)}


@pytest.fixture
def add(shifts, tmp_path):
    """Copies in a folder such as `quiet-3`, which began on that day."""

    def copy(name):
        kind, day = name.split("-")
        record = shutil.copytree(shifts[kind], tmp_path / name) / "monitor.json"
        started = {"started_utc": f"2026-03-0{day}T09:00:00.000Z"}
        record.write_text(json.dumps(json.loads(record.read_text()) | started))
        return record.parent

    return copy


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_quiet_folders_go_first_and_the_oldest_of_each(add, tmp_path):
    order = ["quiet-2", "quiet-4", "nap-1", "nap-3"]
    for name in reversed(order):
        add(name)
    for gone in range(1, 4):
        size_mb = sum(path.stat().st_size for path in tmp_path.glob("*/*")) / 1e6
        Quota(tmp_path, size_mb + 1e-6).enforce()
        Quota(tmp_path, size_mb - 1e-6).enforce()
        assert {path.name for path in tmp_path.iterdir()} == {*order[gone:], "pruned.jsonl"}


def test_only_what_a_monitor_made_and_has_done_with_is_deleted(add, shifts, tmp_path):
    (add("nap-1") / "review.json").write_text("{}")
    (add("quiet-2") / "notes").mkdir()
    with (add("quiet-3") / "events.csv").open("a") as edited:
        edited.write("blink,0.1,0.2\n")
    (add("quiet-4") / "monitor.json").write_text('{"format_version": 99}')
    (add("quiet-5") / "summary.json").unlink()  # its finisher is about to begin
    (written := add("quiet-6") / "summary.json").unlink()
    os.utime(written.with_name("observations.bin"), (0, 0))
    shutil.copytree(RELEASED / "results/drawn", tmp_path / "analysed")
    (tmp_path / "link").symlink_to(shifts["quiet"])
    (tmp_path / "other").mkdir()
    for name in ("holiday.mp4", "other/monitor.json"):
        (tmp_path / name).write_text("{}")
    with recording_lock(written.parent):
        before = contents(tmp_path)
        add("nap-7")
        for name in ("drawn", "drawn-2"):  # from 0.1.0; the second was cut off long ago
            old = shutil.copytree(RELEASED / "shifts" / name, tmp_path / name)
            os.utime(old / "observations.bin", (0, 0))
        with pytest.raises(LidwatchError, match="in use or hold a user's work"):
            Quota(tmp_path, 0.001).enforce()
        assert len((tmp_path / "pruned.jsonl").read_text().splitlines()) == 3
        (tmp_path / "pruned.jsonl").unlink()
        assert contents(tmp_path) == before
    assert (tmp_path / "link/summary.json").exists()


def test_a_monitor_prunes_only_if_asked_and_never_its_own_folder(add, nap_clip, tmp_path, capfd):
    add("quiet-1")
    replay(nap_clip, out=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["nap", "quiet-1"]
    last = replay(nap_clip, out=tmp_path, quota_mb=0.001)
    assert list(tmp_path.glob("*/")) == [last]
    assert (last / "report.html").exists()
    assert "quota: the results are over 0.001 MB" in capfd.readouterr().err
