"""An interrupted run never looks finished, and a damaged result says so."""

import pytest

import lidwatch
from lidwatch import LidwatchError, Result, load_settings
from lidwatch.store.folder import find_results
from tests.batch.drives import tables_in, write_drive


@pytest.fixture
def drive(tmp_path):
    return write_drive(tmp_path / "drive.csv", shut_s=2)


def interrupt(*_):
    raise KeyboardInterrupt


def test_an_interrupted_first_run_leaves_nothing(drive, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        lidwatch.analyze(drive, tmp_path / "out/drive", progress=interrupt)
    assert not list((tmp_path / "out").iterdir())


def test_an_interrupted_rerun_leaves_the_earlier_result_whole(drive, tmp_path):
    earlier = lidwatch.analyze(drive, tmp_path / "out/drive", report=False)
    tables = tables_in(tmp_path / "out")
    with pytest.raises(KeyboardInterrupt):
        lidwatch.analyze(drive, earlier.folder, progress=interrupt)
    assert Result(earlier.folder).summary == earlier.summary
    assert tables_in(tmp_path / "out") == tables


def test_no_report_of_other_settings_is_left_beside_new_tables(drive, tmp_path):
    folder = lidwatch.analyze(drive, tmp_path / "out").folder
    assert (folder / "report.html").exists()
    lidwatch.analyze(drive, folder, settings=load_settings(preset="paper"), report=False)
    assert not (folder / "report.html").exists()


def test_a_monitors_record_is_never_replaced(drive, tmp_path):
    folder = lidwatch.analyze(drive, tmp_path / "shift", report=False).folder
    (folder / "monitor.json").touch()
    with pytest.raises(LidwatchError, match="monitor's record"):
        lidwatch.rescore(folder, folder)
    assert lidwatch.rescore(folder).events.equals(Result(folder).events)


@pytest.mark.parametrize(
    ("name", "spoil", "words"),
    [
        ("summary.json", lambda old: old[:99], "damaged"),
        ("summary.json", lambda old: old.replace(b'sion": 1', b'sion": 2', 1), "newer lidwatch"),
        ("observations.bin", lambda old: old[:-200], "cut short"),
        ("observations.bin", lambda old: old[:60], "damaged"),
        (
            "observations.bin",
            lambda old: old.replace(b'sion": 1', b'sion": 2', 1),
            "newer lidwatch",
        ),
    ],
)
def test_a_damaged_result_is_named_and_made_again(drive, tmp_path, name, spoil, words):
    first = lidwatch.analyze(drive, tmp_path / "out", report=False)
    file = first.folder / name
    whole = file.read_bytes()
    file.write_bytes(spoil(whole))
    with pytest.raises(LidwatchError, match=words):
        lidwatch.rescore(first.folder)
    lidwatch.analyze(drive, first.folder, report=False)
    assert file.read_bytes() == whole
    kept = [path.read_bytes() for path in tmp_path.glob(f"out-*/{name}")]
    assert kept == ([] if words == "cut short" else [spoil(whole)])


def test_a_table_that_a_spreadsheet_saved_otherwise_is_named(drive):
    result = lidwatch.analyze(drive)
    file = result.folder / "events.csv"
    file.write_text(file.read_text().replace(",", ";"))
    with pytest.raises(LidwatchError, match=r"events\.csv: missing, or changed"):
        _ = result.events


def test_results_are_found_by_themselves_or_by_their_parent(drive, tmp_path):
    folders = [
        lidwatch.analyze(drive, tmp_path / "out" / name, report=False).folder for name in "ab"
    ]
    assert find_results([tmp_path / "out", folders[0]]) == folders
    with pytest.raises(LidwatchError, match="no result and holds none"):
        find_results([drive])
    with pytest.raises(LidwatchError, match="lidwatch rescore"):
        lidwatch.analyze(folders[0])
