import os
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import lidwatch
from lidwatch import LidwatchError
from lidwatch.storage import read_table_text
from tests.batch.drives import write_drive

NAMES = ["Zoë", "José", "Müller", "Søren", "Åsa", "François", "Ñuño", "Inês", "O’Neil", "Strauß"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@given(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4))
@example(["Zoë", "Ñuño", "Ñuño"])
@example(["Åsa", "Åsa", "Ñuño"])
def test_names_in_a_small_sheet_are_unchanged(tmp_path_factory, encoding, names):
    text = "person,session,recording\r\n" + "".join(f"{name},1,{name}.mp4\r\n" for name in names)
    path = tmp_path_factory.mktemp("sheet") / "study.csv"
    path.write_bytes(text.encode(encoding))
    assert read_table_text(path, 1000).splitlines() == text.splitlines()


@pytest.mark.parametrize("is_opened_midway", [False, True])
def test_a_result_with_a_table_open_in_excel_stays_whole(tmp_path, monkeypatch, is_opened_midway):
    """Windows is mocked: a file that is open elsewhere cannot be moved, replaced or removed."""
    folder, held = tmp_path / "result", set()
    lidwatch.analyze(write_drive(tmp_path / "drive.csv"), folder)
    before = {path: path.read_bytes() for path in folder.iterdir()}

    def as_on_windows(call):
        def guarded(*paths, **options):
            if held & set(map(Path, paths)):
                raise PermissionError(13, "The file is being used by another process")
            return call(*paths, **options)

        return guarded

    def open_in_excel(*_):
        held.add(folder / "events.csv")

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    if not is_opened_midway:
        open_in_excel()
    changed = write_drive(tmp_path / "drive.csv", shut_s=4)
    with pytest.raises(LidwatchError, match=r"events\.csv: another program has it open"):
        lidwatch.rescore(folder, folder, progress=open_in_excel)
    if is_opened_midway:
        held.clear()
    with pytest.raises(LidwatchError, match=r"events\.csv: another program has it open"):
        lidwatch.analyze(changed, folder, progress=open_in_excel)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    held.clear()
    assert "sleep" in lidwatch.analyze(changed, folder).alerts["kind"]
