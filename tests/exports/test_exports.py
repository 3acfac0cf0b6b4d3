"""Each export is read back by another project's reader, validator or schema."""

import json
import os
import resource
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openlabel_checker
import openpyxl
import pyarrow.parquet
import pympi
import pytest

import lidwatch
from lidwatch import LidwatchError
from lidwatch.analysis.measures.drowsiness import load_model
from lidwatch.output.exports import FORMATS, tabular
from tests.support import lid_signal, run_lidwatch, write_table

NAME = "=1+1 & ü"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """Made up: a blink, a sleep, a yawn across both, a second without eyes, and a hole."""
    root = tmp_path_factory.mktemp("exports")
    time_s = np.delete(np.arange(900) / 30, slice(750, 780))
    eye = lid_signal(time_s, [(5, 0.1, 0.05, 0.2), (10, 0.2, 3.5, 0.3)])
    eye[600:630] = np.nan
    mouth = np.interp(time_s, [4, 5, 9, 10], [0, 0.8, 0.8, 0])
    path = write_table(root / f"{NAME}.csv", time_s=time_s, eye=eye, mouth_openness=mouth)
    result = lidwatch.analyze(path, root / "results" / NAME, report=False)
    assert sorted(result.events["kind"]) == ["blink", "long_closure", "unseen", "unseen", "yawn"]
    return result


def test_parquet_holds_the_tables_with_their_types(result, tmp_path):
    paths = lidwatch.export(result, "parquet", tmp_path)
    assert len(paths) == 5
    for path in paths:
        table, own = pyarrow.parquet.read_table(path), getattr(result, path.suffixes[-2][1:])
        own = own.drop("latitude_deg", "longitude_deg", "driver", strict=False)
        assert table.to_pylist() == [row | {"recording": NAME} for row in own.to_dicts()]
        summary = pyarrow.parquet.read_metadata(path).metadata[b"lidwatch_summary"]
        assert json.loads(summary)["totals"]["frames"] == 870


def test_a_workbook_holds_the_tables_and_runs_no_name(result, tmp_path, monkeypatch):
    monkeypatch.setattr(tabular, "SHEET_ROWS", 500)
    book = openpyxl.load_workbook(*lidwatch.export(result, "xlsx", tmp_path))
    assert book.sheetnames == [
        "summary",
        "events",
        "windows",
        "alerts",
        "episodes",
        "frames",
        "frames 2",
    ]
    assert list(book["events"].values) == [tuple(result.events.columns), *result.events.rows()]
    frames = [row for name in book.sheetnames[-2:] for row in list(book[name].values)[1:]]
    assert frames == result.frames.rows()
    cells = {name.value: value for name, value in book["summary"].rows}
    assert (cells["input.name"].value, cells["input.name"].data_type) == (f"{NAME}.csv", "s")
    assert cells["totals.alerts.sleep"].value == 1


def test_bids_passes_the_bids_validator(result, tmp_path):
    names = [
        NAME,
        "1-12",
        "11-2",
        "sub-07_ses-night_run-2_task-pvt",
        "sub-07_ses-night_run-2_task-pvt_cam.2",
    ]
    tables = [lidwatch.export(result, "bids", tmp_path, name=name)[0] for name in names]
    assert len(set(tables)) == len(names)
    assert tables[3] == tmp_path / "sub-07/ses-night/beh/sub-07_ses-night_task-pvt_run-2_events.tsv"
    validator = shutil.which("bids-validator-deno", path=Path(sys.executable).parent)
    run = subprocess.run(
        [validator, "--json", tmp_path],
        capture_output=True,
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"},
    )
    report = json.loads(run.stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert report["summary"]["totalFiles"] == 2 * len(names) + 1
    rows = [line.split("\t") for line in tables[0].read_text().splitlines()[1:]]
    assert len(rows) == result.events.height + result.alerts.height
    ((onset, duration),) = [map(float, row[:2]) for row in rows if row[2] == "long_closure"]
    assert (onset, onset + duration) == pytest.approx(
        result.events.filter(kind="long_closure").row(0)[1:3]
    )


def test_elan_has_a_tier_for_each_kind(result, tmp_path):
    document = pympi.Eaf(str(*lidwatch.export(result, "elan", tmp_path)))
    for kind in ("blink", "long_closure", "yawn", "unseen", "nod"):
        events = result.events.filter(kind=kind)["start_s", "end_s", "reason"].rows()
        assert document.get_annotation_data_for_tier(kind) == [
            (round(start_s * 1000), round(end_s * 1000), reason or kind)
            for start_s, end_s, reason in events
        ]
    ((start_ms, _, _),) = document.get_annotation_data_for_tier("alert_sleep")
    assert start_ms == round(1000 * result.alerts.filter(kind="sleep")["time_s"].item())
    assert document.get_linked_files() == []


def test_elan_links_the_video(sleep_clip, tmp_path):
    (path,) = lidwatch.export(lidwatch.analyze(sleep_clip), "elan", tmp_path)
    assert path.name == "sleep.eaf"
    assert pympi.Eaf(str(path)).get_linked_files() == [
        {
            "MEDIA_URL": "file:///sleep.mp4",
            "RELATIVE_MEDIA_URL": "./sleep.mp4",
            "MIME_TYPE": "video/mp4",
        }
    ]


@pytest.mark.parametrize("frames", [True, False])
def test_openlabel_meets_asams_schema(result, tmp_path, frames):
    (path,) = lidwatch.export(result, "openlabel", tmp_path, frames=frames)
    report = openlabel_checker.check_file(str(path))
    assert [issue for outcome in report.outcomes for issue in outcome.issues] == []
    content = json.loads(path.read_text())["openlabel"]
    spans = {action["type"]: action["frame_intervals"] for action in content["actions"].values()}
    assert spans["eyes_state/undefined"] == [{"frame_start": 600, "frame_end": 629}]
    assert spans["blinks/blinking"][0]["frame_start"] in (150, 151)
    assert len(content["events"]) == result.alerts.height
    assert len(content["frames"]) == 870 * frames
    if frames:
        assert content["frames"]["630"] == {"frame_properties": {"timestamp": 21}}
        (uid,) = content["frames"]["629"]["actions"]
        assert content["actions"][uid]["type"] == "eyes_state/undefined"


@pytest.mark.parametrize("kind", FORMATS)
def test_an_edited_export_is_replaced_only_by_force(result, tmp_path, kind):
    path = lidwatch.export(result, kind, tmp_path, frames=False)[0]
    original = path.read_bytes()
    lidwatch.export(result, kind, tmp_path, frames=False)
    path.write_text("my own work")
    with pytest.raises(LidwatchError, match="--force"):
        lidwatch.export(result, kind, tmp_path, frames=False)
    assert path.read_text() == "my own work"
    lidwatch.export(result, kind, tmp_path, frames=False, force=True)
    assert path.read_bytes() == original


@pytest.mark.parametrize("kind", FORMATS)
def test_a_result_without_events_exports(tmp_path, kind):
    calm = write_table(tmp_path / "calm.csv", time_s=np.arange(60) / 30, eye=np.ones(60))
    assert all(
        path.stat().st_size for path in lidwatch.export(lidwatch.analyze(calm), kind, tmp_path)
    )


def test_the_command_exports_every_finished_result_of_a_folder(result, tmp_path):
    for name in ("a", "b"):
        shutil.copytree(result.folder, tmp_path / "results" / name)
    (tmp_path / "results/a/summary.json").unlink()
    run = run_lidwatch("export", "results", "-f", "ELAN", "-f", "excel", "--out", ".", cwd=tmp_path)
    assert (run.returncode, run.stdout.split()) == (1, ["b.eaf", "b.xlsx"])
    assert "results/a: it has no summary.json" in run.stderr
    with pytest.raises(LidwatchError, match="Choose from: parquet"):
        lidwatch.export(result, "docx", tmp_path)


def test_no_export_tells_where_the_files_are_on_this_machine(sleep_clip, tmp_path):
    (home := tmp_path / "annas_home").mkdir()
    (home / "weights.json").write_text(load_model().model_dump_json())
    settings = lidwatch.load_settings(overrides={"windows.drowsiness_model": home / "weights.json"})
    result = lidwatch.analyze(shutil.copy(sleep_clip, home), settings=settings, report=True)
    assert b"annas_home" in (result.folder / "summary.json").read_bytes()
    paths = [path for kind in FORMATS for path in lidwatch.export(result, kind, tmp_path / "out")]
    for path in (*paths, result.folder / "report.html"):
        contents = [path.read_bytes()]
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                contents = [book.read(name) for name in book.namelist()]
        assert not any(b"annas_home" in content for content in contents), path


def test_a_full_disk_is_one_line_for_each_export_and_leaves_no_part_of_a_file(result, tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    for kind in FORMATS:
        run = run_lidwatch(
            "export", result.folder, "-f", kind, "--out", tmp_path, preexec_fn=fill_disk
        )
        assert (run.returncode, run.stderr.count("\n")) == (1, 1), run.stderr
        assert "export was not finished" in run.stderr
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("kind", ["elan", "openlabel", "bids"])
def test_an_event_that_the_user_added_is_exported(result, tmp_path, kind):
    folder = shutil.copytree(result.folder, tmp_path / "edited")
    with (folder / "events.csv").open("a") as file:
        file.write("phone_call,1,2\n")
    assert "phone_call" in lidwatch.export(folder, kind, tmp_path)[0].read_text("utf-8")
