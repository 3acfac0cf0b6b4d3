"""No command, kill or reused path loses a finished result or a user's work."""

import itertools
import json
import os
import random
import shutil
import signal
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import cv2
import numpy as np
import pytest

import lidwatch
from lidwatch import LidwatchError, Result, load_settings
from lidwatch.store import freshness
from lidwatch.store.folder import TABLES, results_in
from lidwatch.store.identity import identify
from lidwatch.training import train
from tests.batch.drives import statuses, write_drive
from tests.support import run_lidwatch

STRICT = load_settings(overrides={"alerts.sleep_s": 1.5, "windows.length_s": 10})
_CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir"}
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="it kills a forked copy")


@pytest.fixture
def drive(tmp_path):
    return write_drive(tmp_path / "drive.csv", shut_s=2)


@pytest.fixture
def parsed_once(monkeypatch):
    """Polars' threads do not survive a fork, so each table is parsed before that, and kept."""
    from lidwatch.sources import signal_chunks

    read, tables = signal_chunks.read_signal_table, {}

    def parse(path, settings=STRICT.input):
        if (content := path.read_bytes()) not in tables:
            tables[content] = read(path, settings)
        return tables[content]

    monkeypatch.setattr(signal_chunks, "read_signal_table", parse)
    return parse


def is_killed(changes, work, *arguments, **options):
    """Run `work` in a process that gets SIGKILL just before its n-th change to a folder."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        counter, status = itertools.count(), 1

        def count_down(event, _):
            if event in _CHANGES and next(counter) == changes:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(count_down)
            work(*arguments, **options)
            status = 0
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def files_of(folder, names=(*TABLES, "observations.bin")):
    return {name: (folder / name).read_bytes() for name in names}


def add_column(table, text):
    header, *rows = table.read_text().splitlines()
    table.write_text("\n".join([f"{header},{text}", *(f"{row},x" for row in rows)]) + "\n")
    return table.read_bytes()


@needs_fork
def test_a_kill_at_any_point_of_rescoring_leaves_the_old_result_or_the_new(drive, tmp_path):
    first = lidwatch.analyze(drive, tmp_path / "first", report=False).folder
    new = files_of(lidwatch.rescore(first, tmp_path / "new", settings=STRICT, report=False).folder)
    edited = add_column(first / "events.csv", "mine")
    old, outcomes = files_of(first), []
    for changes in itertools.count():
        folder = shutil.copytree(first, tmp_path / str(changes) / "drive")
        was_killed = is_killed(
            changes, lidwatch.rescore, folder, folder, settings=STRICT, report=False
        )
        if (folder / "summary.json").exists():  # as another program sees it
            assert files_of(folder) in (old, new)
        outcomes.append(Result(folder).summary.settings == STRICT)
        assert files_of(folder) == (new if outcomes[-1] else old)
        assert edited in [path.read_bytes() for path in folder.glob("events*.csv")]
        if not was_killed:
            break
    assert outcomes == sorted(outcomes)
    assert min(outcomes.count(False), outcomes.count(True)) > 5


@needs_fork
@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_of_commands_kills_and_reused_paths_loses_a_result(seed, tmp_path, parsed_once):
    dice, out = random.Random(seed), tmp_path / "out"
    out.mkdir()
    paths = [tmp_path / card / "REC0001.csv" for card in "ab"]
    logs, users_files, kills = {}, [], 0
    for step in range(25):
        folders = [folder for folder in results_in(out) if Result(folder).summary]
        action = dice.choice(["command", "call", "rescore", "edit"] if folders else ["command"])
        changes = dice.choice([dice.randrange(45), -1])
        options = {"settings": dice.choice([None, STRICT]), "report": False}
        if action == "edit":
            folder = dice.choice(folders)
            table = folder / dice.choice(TABLES)
            replaced = table.read_bytes()
            users_files = [own for own in users_files if own != replaced]
            users_files.append(add_column(table, f"mine_{step}"))
            (folder / f"notes {step}").write_text(f"note {step}")
            users_files.append(f"note {step}".encode())
        elif action == "rescore":
            folder = dice.choice(folders)
            target = dice.choice(folders)
            kills += is_killed(changes, lidwatch.rescore, folder, target, **options)
        else:
            path = write_drive(dice.choice(paths), dice.randrange(4), seconds=32)
            parsed_once(path)
            work = lidwatch.analyze_many if action == "command" else lidwatch.analyze
            place = out if action == "command" else out / "REC0001"
            kills += is_killed(changes, work, path, place, **options)
        results = [Result(folder) for folder in results_in(out)]
        now = {
            result.summary.input.content_id: (result.folder / "observations.bin").read_bytes()
            for result in results
        }
        assert logs.items() <= now.items()
        assert all(result.has_all_observations() for result in results)
        assert set(users_files) <= {
            path.read_bytes() for path in out.glob("[!.]*/[!.]*") if path.is_file()
        }
        logs = now
    assert kills
    assert len(logs) > 1


def test_each_recording_at_a_reused_path_keeps_its_result(tmp_path):
    folders = {}
    for shut_s in (4, 0, 2, 0, 4, 2):
        path = write_drive(tmp_path / "REC0001.csv", shut_s)
        (outcome,) = lidwatch.analyze_many(path, tmp_path / "out", report=False).outcomes
        assert folders.setdefault(shut_s, outcome.folder) == outcome.folder
    worst = [Result(folder).episodes["kind"].to_list() for folder in folders.values()]
    assert [kinds[:1] for kinds in worst] == [["sleep"], [], ["microsleep"]]


def test_a_named_folder_gets_the_new_result_and_the_other_moves_aside(drive, tmp_path, caplog):
    first = lidwatch.analyze(drive, tmp_path / "out", report=False)
    (first.folder / "notes.txt").write_text("of the first")
    assert lidwatch.analyze(write_drive(drive), first.folder, report=False).alerts.is_empty()
    (aside,) = tmp_path.glob("out-*")
    assert Result(aside).summary == first.summary
    assert (aside / "notes.txt").exists()
    assert f"kept as {aside.name}" in caplog.text


def test_two_recordings_of_one_name_at_once_are_both_kept(tmp_path):
    paths = [write_drive(tmp_path / f"{shut_s}/drive.csv", shut_s) for shut_s in (0, 4)]
    barrier = Barrier(2, timeout=120)

    def run(path):
        batch = lidwatch.analyze_many(
            path, tmp_path / "out", report=False, progress=lambda *_: barrier.wait()
        )
        return batch.results[0].summary.input.path

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(run, paths)) == [str(path.resolve()) for path in paths]
    assert len(results_in(tmp_path / "out")) == 2
    assert set(statuses(lidwatch.analyze_many(paths, tmp_path / "out", report=False)).values()) == {
        "kept"
    }


def test_a_result_of_a_later_version_stays_where_it_is(drive, tmp_path):
    summary = lidwatch.analyze(drive, tmp_path / "out/drive", report=False).folder / "summary.json"
    summary.write_text(later := summary.read_text().replace('sion": 1', 'sion": 2', 1))
    for status in ("analysed", "kept"):
        (outcome,) = lidwatch.analyze_many(drive, tmp_path / "out", report=False).outcomes
        assert (outcome.status, summary.read_text()) == (status, later)


def test_recordings_of_the_same_names_and_sizes_are_told_apart(tmp_path):
    for shade in (10, 20):
        (folder := tmp_path / str(shade)).mkdir()
        for number in range(40):
            cv2.imwrite(str(folder / f"{number}.pgm"), np.full((8, 8), shade, np.uint8))
    assert not identify(tmp_path / "10").matches(identify(tmp_path / "20"))
    assert identify(tmp_path / "10").matches(
        identify(shutil.copytree(tmp_path / "10", folder / "c"))
    )
    table = bytearray(3_000_000)
    (tmp_path / "a.csv").write_bytes(table)
    table[100_000] = 1
    (tmp_path / "b.csv").write_bytes(table)
    assert not identify(tmp_path / "a.csv").matches(identify(tmp_path / "b.csv"))


def test_an_overlay_outlives_later_runs(sleep_clip, tmp_path):
    folder = lidwatch.analyze(sleep_clip, tmp_path / "out", overlay=True, report=False).folder
    overlay = (folder / "overlay.mp4").read_bytes()
    lidwatch.analyze(sleep_clip, folder)
    assert (folder / "overlay.mp4").read_bytes() == overlay
    lidwatch.rescore(folder, folder, settings=STRICT, report=False)
    assert {path.name: path.read_bytes() for path in folder.glob("*.mp4")} == {
        "overlay.kept-1.mp4": overlay
    }


def test_only_edited_files_are_kept_beside_the_new_ones(drive, tmp_path):
    folder = lidwatch.analyze(drive, tmp_path / "out/drive", report=False).folder
    edited = add_column(folder / "events.csv", "mine")
    summary = json.loads((folder / "summary.json").read_text()) | {"driver": "Anna"}
    (folder / "summary.json").write_text(json.dumps(summary))
    assert Result(folder).events["mine"][0] == "x"
    run = run_lidwatch("rescore", folder, "--out", folder.parent, "--set", "alerts.sleep_s=1.5")
    assert "is kept as events.kept-1.csv" in run.stderr
    lidwatch.rescore(folder, folder, settings=lidwatch.Settings(), report=False)
    assert {path.name for path in folder.glob("*kept*")} == {
        "events.kept-1.csv",
        "summary.kept-1.json",
    }
    assert (folder / "events.kept-1.csv").read_bytes() == edited


def test_a_summary_opens_with_a_setting_that_is_gone_and_says_so(drive):
    result = lidwatch.analyze(drive, settings=STRICT)
    summary = result.folder / "summary.json"
    summary.write_text(summary.read_text().replace('"fault_s"', '"blind_s"'))
    again = Result(result.folder)
    assert again.summary.settings == STRICT
    assert again.summary.stored_settings["alerts"]["blind_s"] == 5
    assert again.verdict.notes == ["This version does not take its settings alerts.blind_s."]


def test_a_result_of_other_scoring_is_stale_until_it_is_scored_again(drive, tmp_path, monkeypatch):
    from lidwatch.store import finalize

    (result,) = lidwatch.analyze_many(drive, tmp_path / "out", report=False).results
    for module in (freshness, finalize):
        monkeypatch.setattr(module, "SCORING_REVISION", 1000)
    assert "stale" in result._repr_html_()
    batch = lidwatch.analyze_many(drive, tmp_path / "out", report=False)
    assert (batch.outcomes[0].status, batch.results[0].verdict.notes) == ("rescored", [])


def test_no_file_of_another_kind_is_overwritten(drive, tmp_path):
    precious, arrays = tmp_path / "precious.mp4", tmp_path / "other.npz"
    precious.write_bytes(b"\xff footage")
    np.savez(arrays, mine=[1])
    (tmp_path / "drowsiness_model.json").write_text("{}")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for command in (
        ("calibrate", drive, "--out", precious),
        ("study", "fit", drive, "--out", tmp_path),
    ):
        run = run_lidwatch(*command)
        assert (run.returncode, "left alone" in run.stderr) == (1, True)
    profile = lidwatch.calibrate(drive)
    with pytest.raises(LidwatchError, match="not a profile"):
        lidwatch.save_profile(profile, drive)
    with pytest.raises(LidwatchError, match="not a model"):
        train([drive], arrays)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    for _ in range(2):
        lidwatch.save_profile(profile, tmp_path / "anna.json")
