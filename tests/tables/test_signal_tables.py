"""A table as people really save it reads as the clean one, or is refused by its cause."""

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import lidwatch
from lidwatch import LidwatchError
from lidwatch.observation import Sight
from lidwatch.settings import InputSettings
from lidwatch.sources import tables
from lidwatch.sources.signal_table import read_signal_table
from tests.support import lid_signal, run_lidwatch

CLEAN = "time_s,eye_left,eye_right\n100.0,9.5,9.25\n100.05,,8.5\n100.1,0.75,0.5\n100.15,9,9\n"


def read(folder, content, **settings):
    path = folder / "signal.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_signal_table(path, InputSettings(**settings)).blocks[0]


def assert_is_clean(rows):
    assert rows["time_s"] == pytest.approx([0, 0.05, 0.1, 0.15])
    assert rows["aperture_left"] == pytest.approx([9.5, np.nan, 0.75, 9], nan_ok=True)
    assert rows["aperture_right"].tolist() == [9.25, 8.5, 0.5, 9]
    assert rows["sight_left"].tolist() == [Sight.SEEN, Sight.NO_DATA, Sight.SEEN, Sight.SEEN]


SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",,", ",NaN,").replace(",", "   "),
    "Windows": ("\ufeff" + CLEAN.replace("\n", "\r\n")),
    "UTF-16": CLEAN.encode("utf-16"),
    "a title in Latin-1": ("Fahrerin Müller, Tag 2\n\n" + CLEAN).encode("cp1252"),
    "other spellings": CLEAN.replace("time_s,eye_left,eye_right", "Time (s), Eye Left ,EYE-RIGHT"),
    "a row of units": CLEAN.replace("right\n", "right\ns,mm,mm\n"),
    "empty rows and a comment": CLEAN.replace("9.25\n", "9.25\n\n,,\n# a pause\n") + "\n\n",
    "quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "a comma at each end of line": CLEAN.replace("\n", ",\n"),
    "n/a": CLEAN.replace(",,", ",n/a,"),
    "-1 for a lost eye": CLEAN.replace(",,", ",-1,"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_the_way_it_was_saved_changes_nothing(tmp_path, content):
    assert_is_clean(read(tmp_path, content))


def test_a_workbook_reads_as_its_first_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "signal.xlsx", {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for row, line in enumerate(["Night drive", "", *CLEAN.splitlines()]):
            sheet.write_row(row, 0, line.split(","))
    assert_is_clean(read_signal_table(tmp_path / "signal.xlsx", InputSettings()).blocks[0])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no header line"),
        ("t,ear\n0,1\n", "its columns seem to be 't', 'ear'.*--time-column"),
        ("time_s,eye\n0,1\n", "under two rows"),
        (CLEAN.replace("0.75", "shut"), "line 4, column eye_left: 'shut' is not a number"),
        (CLEAN.replace("0.75", "inf"), "line 4, column eye_left: it is infinite"),
        (CLEAN.replace("100.1,", ","), "line 4: time_s is empty"),
        (CLEAN.replace("100.1,", "99,"), "line 4: time_s goes back"),
        (CLEAN.replace(".", ","), "line 2: it has more cells than the header"),
        (CLEAN.replace("eye_right", "Eye Left"), "two columns are named 'eye_left'"),
        ("time_s,eye\n0,1\n33,1\n67,1\n", "33.5 s apart.*--time-unit"),
        ("time_s;eye\n0;1,234\n0,1;980\n", "line 2.*decimals or thousands"),
        (CLEAN + "1e9,1,1\n", "line 6.*limit of 31 days"),
    ],
)
def test_a_faulty_table_is_refused_by_line_and_cause(tmp_path, content, words):
    with pytest.raises(LidwatchError, match=words):
        read(tmp_path, content)


def test_a_table_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", len(CLEAN) - 1)
    with pytest.raises(LidwatchError, match="past the limit"):
        read(tmp_path, CLEAN)


def test_a_table_without_a_header_takes_the_names_given(tmp_path):
    (tmp_path / "log.txt").write_text("A title\n1 250\n2 x\n")
    table = tables.read_table(tmp_path / "log.txt", lambda keys: keys[0] == "1", "", ["n", "RT"])
    assert table.numbers("n").tolist() == [1, 2]
    with pytest.raises(LidwatchError, match="line 3, column RT: 'x' is not"):
        table.numbers("rt")


@given(
    st.lists(st.floats(0, 999), min_size=2, max_size=9), st.sampled_from([",.", ";,", "\t,", "|."])
)
def test_numbers_survive_any_separator_and_decimal_mark(tmp_path_factory, values, marks):
    lines = [
        f"{at / 10:.2f}{marks[0]}{value:.4f}".replace(".", marks[1])
        for at, value in enumerate(values)
    ]
    rows = read(tmp_path_factory.mktemp("marks"), "\n".join([f"time_s{marks[0]}eye", *lines]))
    assert rows["aperture_left"] == pytest.approx(values, abs=1e-3)


def test_an_eye_trackers_export_is_read_through_the_column_options(tmp_path):
    time_s = np.arange(120 * 20) / 120
    gap_mm = 10 * lid_signal(time_s, [(5, 0.1, 0.05, 0.2), (12, 0.2, 1.5, 0.3)])
    lines = [
        f"{244e6 + at_s * 1e6:.0f}\tEye Tracker\t{mm:.3f}\t{0.9 * mm:.3f}".replace(".", ",")
        for at_s, mm in zip(time_s, gap_mm, strict=True)
    ]
    lines.insert(1, "244000000\tKeyboard\t\t")
    header = "Recording timestamp\tSensor\tEye openness left\tEye openness right"
    (tmp_path / "export.tsv").write_text("\n".join([header, *lines]))
    options = ["--time-column", "Recording timestamp", "--time-unit", "us", "--no-report"]
    options += ["--left-column", "Eye openness left", "--right-column", "Eye openness right"]
    assert (
        run_lidwatch("analyze", tmp_path / "export.tsv", "--out", tmp_path, *options).stderr == ""
    )
    result = lidwatch.Result(tmp_path / "export")
    assert result.events["kind"].to_list() == ["blink", "long_closure"]
    assert result.alerts["kind"].to_list() == ["microsleep"]


def test_a_stray_cell_far_out_in_a_workbook_is_refused_by_name(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    for row in [("time_s", "eye"), *((number / 30, 1) for number in range(60))]:
        book.active.append(row)
    book.create_sheet()["AZ1048576"] = "not in the first sheet"
    book.active["XFD1048576"].number_format = "0.0"  # formatted, but empty
    book.save(path := tmp_path / "eye.xlsx")
    assert lidwatch.analyze(path).summary.totals.frames == 60
    book.active["AZ1048576"] = "x"
    book.save(path)
    with pytest.raises(lidwatch.LidwatchError, match="as far as AZ1048576"):
        lidwatch.analyze(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_table_that_is_read_in_pieces_is_the_same(encoding, tmp_path, monkeypatch):
    rows = (f'{at / 30:.3f},{at % 7},"Zoë sat\r\n{at}"\r\n' for at in range(300))
    (tmp_path / "a.csv").write_bytes(f"time_s,eye,note\r\n{''.join(rows)}".encode(encoding))
    whole = tables.read_table(tmp_path / "a.csv", lambda keys: "eye" in keys, "")
    monkeypatch.setattr(tables, "_PIECE_LETTERS", 97)
    pieces = list(tables.read_table_pieces(tmp_path / "a.csv", lambda keys: "eye" in keys, ""))
    assert len(pieces) > 30
    assert tables.joined(pieces).texts("note").to_list() == [f"Zoë sat\n{at}" for at in range(300)]
    assert tables.joined(pieces).numbers("eye").tolist() == whole.numbers("eye").tolist()
