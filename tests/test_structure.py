"""What import-linter does not hold: it orders packages, not the files within them."""

from graphlib import CycleError, TopologicalSorter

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
