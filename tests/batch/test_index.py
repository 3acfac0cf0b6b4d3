"""The index lists every input, and calls nothing safe that it did not see."""

import numpy as np

import lidwatch
from tests.parts.conftest import write_drive
from tests.support import OVERFLOWING, write_table


def test_every_input_stays_listed_until_it_is_mended(tmp_path, page):
    inputs, out, time_s = tmp_path / "in", tmp_path / "out", np.arange(900) / 30
    inputs.mkdir()
    for name in ("good", "spoilt"):
        write_drive(inputs / f"{name}.csv", closures=[(34, 0.2, 4, 0.4)])
    write_table(inputs / "hidden.csv", time_s=time_s, eye=np.where(time_s < 3, 0.3, np.nan))
    (inputs / "broken.mp4").write_bytes(b"no video")
    (inputs / "notes.csv").write_text("a,b\n1,2\n")
    lidwatch.analyze_many(inputs, out, report=False)
    (out / "spoilt/summary.json").write_text("{")
    index = lidwatch.analyze_many(write_drive(tmp_path / "later.csv"), out, report=False).index
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(index.as_uri())
    assert all(name in page.inner_text("#failed") for name in ("broken.mp4", "spoilt"))
    assert "notes.csv" in page.inner_text("#passed-over")
    figures = {
        name: page.locator("tr", has_text=f"{name}.csv").locator("[data-label]").all_inner_texts()
        for name in ("good", "hidden")
    }
    assert figures["good"][2:4] == ["1", "0"]
    assert figures["hidden"][2:] == ["unknown"] * 4
    assert page.evaluate(OVERFLOWING) == []
    (inputs / "broken.mp4").unlink()
    lidwatch.analyze_many(tmp_path / "later.csv", out, report=False)
    assert "broken.mp4" not in index.read_text()
