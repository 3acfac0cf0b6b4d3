"""What import-linter does not hold: it orders packages, not the files within them."""

import re
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest

import lidwatch


def test_no_files_import_each_other():
    graph = grimp.build_graph("lidwatch", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "lidwatch.errors" in imports["lidwatch.storage"]
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))


def test_every_public_name_loads():
    assert {"analyze", "Result", "Stream", "LidwatchError"} <= set(dir(lidwatch))
    for name in lidwatch.__all__:
        assert getattr(lidwatch, name).__name__ == name


def test_no_two_classes_share_a_name():
    sources = (path.read_text("utf-8") for path in Path(lidwatch.__file__).parent.rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class (\w+)", text))
    assert names["Result"] == 1
    assert [name for name, count in names.items() if count > 1] == []
