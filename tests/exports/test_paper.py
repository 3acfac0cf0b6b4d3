"""What goes into a paper: the figure, the methods and the citation."""

import re
from pathlib import Path
from xml.etree.ElementTree import fromstring

import av

import lidwatch
from tests.parts.conftest import write_drive


def test_the_timeline_is_a_vector_figure_with_its_text_intact(tmp_path):
    (tmp_path / "blocks.csv").write_text("start_s,end_s,block\n10,90,$5 <b> $6\n")
    result = lidwatch.analyze(write_drive(tmp_path / "drive.csv"), markers=tmp_path / "blocks.csv")
    for _ in range(2):  # the second time it must be the same file, or it would be refused
        (svg,), (pdf,) = (lidwatch.export(result, kind, tmp_path) for kind in ("svg", "pdf"))
    texts = set(fromstring(svg.read_text()).itertext())
    assert {"$5 <b> $6", "PERCLOS (%)", "Long closure", "Time (s)"} <= texts
    assert pdf.read_bytes().startswith(b"%PDF")


def test_the_methods_give_the_settings_and_versions_that_were_used(sleep_clip, tmp_path):
    changed = {"events.shut_level": 0.3, "alerts.microsleep_s": 1.5, "windows.length_s": 30}
    first = lidwatch.analyze(sleep_clip, end=3)
    result = lidwatch.rescore(first, settings=lidwatch.load_settings(overrides=changed))
    (path,) = lidwatch.export(result, "methods", tmp_path)
    for words in (
        "(P70)",
        "for 1.5 s counted as a microsleep",
        "windows of 30 s",
        "360×288 pixels",
    ):
        assert words in path.read_text()
    assert "(P80)" in first.methods
    assert f"FFmpeg {av.ffmpeg_version_info}" in result.methods
    assert result.summary.input.measured_with["pyav"] == av.__version__


def test_the_citation_is_of_this_version():
    text = (Path(__file__).parents[2] / "CITATION.cff").read_text(encoding="utf-8")
    assert re.findall(r"(?m)^version: (.*)", text) == [lidwatch.__version__]
