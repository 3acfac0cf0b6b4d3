"""Which files a folder stands for, and where their results go."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lidwatch
from lidwatch.batch.inputs import assign_folders, find_recordings
from lidwatch.store.naming import folder_names
from tests.batch.drives import statuses, write_drive


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def found_in(root, *names):
    found = find_recordings([root / name for name in names], root / "out")
    return {path.relative_to(root).as_posix(): is_guess for path, is_guess in found}


def test_a_folder_is_searched_at_any_depth(tmp_path):
    touch(tmp_path, "a.MP4", "._a.MP4", "cover.jpg", "notes.docx", "day 2/b.avi", "day 2/b.csv")
    touch(tmp_path, "stills/1.png", "stills/2.png", ".cache/c.mp4", "out/d.mp4")
    (tmp_path / "day 2/again").symlink_to(tmp_path)
    lidwatch.analyze(write_drive(tmp_path / ".cache/e.csv"), tmp_path / "earlier", report=False)
    assert found_in(tmp_path, ".") == {
        "a.MP4": False,
        "day 2/b.avi": False,
        "day 2/b.csv": True,
        "stills": True,
    }


def test_a_file_that_is_named_counts_once_and_is_no_guess(tmp_path):
    touch(tmp_path, "a.csv", "b.mp4")
    assert found_in(tmp_path, ".", "a.csv", "b.mp4", "a.csv") == {"a.csv": False, "b.mp4": False}


def test_labels_beside_a_video_leave_it_its_name(tmp_path):
    touch(tmp_path, "drive.mp4", "drive.csv")
    video, labels = assign_folders(find_recordings([tmp_path], tmp_path / "out"), tmp_path / "out")
    assert video.name == "drive" != labels.name


@given(st.lists(st.text("aA.é e\u0301:?*\\\udcff", min_size=1) | st.just("NUL"), unique=True))
def test_names_are_distinct_and_legal_on_any_file_system(stems):
    paths = [Path("/data", f"x{number % 2}", f"{stem}.mp4") for number, stem in enumerate(stems)]
    names = folder_names(paths)
    assert len({name.casefold() for name in names}) == len(stems)
    assert names == folder_names(paths[::-1])[::-1]
    for name in names:
        assert not set(name) & set(":?*\\/")
        assert name == name.strip(". ") != "NUL"
        assert len(name.encode()) < 230


def test_a_later_input_of_the_same_stem_does_not_take_an_earlier_ones_folder(tmp_path):
    first, second = write_drive(tmp_path / "a/drive.csv", 4), write_drive(tmp_path / "b/drive.csv")
    folders = [
        lidwatch.analyze_many(path, tmp_path / "out").outcomes[0].folder for path in (first, second)
    ]
    assert folders[0].name == "drive"
    assert folders[1].name.startswith("drive-b-")
    assert lidwatch.Result(folders[0]).summary.totals.alerts["sleep"] == 1
    together = lidwatch.analyze_many([second, first], tmp_path / "out")
    assert statuses(together) == {folder.name: "kept" for folder in folders}


def test_an_input_that_was_moved_keeps_its_result(tmp_path):
    lidwatch.analyze_many(write_drive(tmp_path / "a/drive.csv"), tmp_path / "out")
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert statuses(lidwatch.analyze_many(tmp_path / "b", tmp_path / "out")) == {"drive": "kept"}


def test_a_name_that_is_not_utf8_is_analysed(tmp_path):
    path = write_drive(tmp_path / os.fsdecode(b"caf\xe9.csv"))
    (result,) = lidwatch.analyze_many(tmp_path, tmp_path / "out").results
    assert result.events.height == 8
    assert statuses(lidwatch.analyze_many(path, tmp_path / "out")) == {"caf_": "kept"}


def test_a_folder_of_other_tables_is_an_error(tmp_path):
    (tmp_path / "labels.csv").write_text("frame,label\n1,0\n")
    with pytest.raises(lidwatch.LidwatchError, match="no recording was found"):
        lidwatch.analyze_many(tmp_path, tmp_path / "out")
