"""The manual agrees with the product, and reads both in the repository and as a site."""

import re
import shlex
import subprocess
import sys

import pytest
import typer

import lidwatch
from lidwatch.cli.app import app
from lidwatch.output.exports.exporting import FORMATS
from tests.batch.drives import write_drive
from tests.docs.reader import BLOCK, ROOT

DOCS = ROOT / "docs"
PAGES = sorted(DOCS.glob("*.md"))


def text_of(name):
    return (DOCS / name).read_text("utf-8")


def prose_of(path):
    return BLOCK.sub("", path.read_text("utf-8"))


def anchors_of(path):
    """As GitHub makes them. The site's strict build checks its own."""
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


def test_every_link_works_in_the_repository():
    links = [
        (page, *link)
        for page in (*PAGES, ROOT / "README.md", ROOT / "CHANGELOG.md")
        for link in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page))
    ]
    assert len(links) > len(PAGES)
    for page, name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), f"{page.name}: {name}"
        assert not anchor or anchor in anchors_of(target), f"{page.name}: {name}#{anchor}"


def test_every_page_that_a_message_names_exists():
    sources = (path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    named = {name for text in sources for name in re.findall(r"docs/([\w-]+\.md)", text)}
    assert "sheet.md" in named
    assert named <= {page.name for page in PAGES}


def test_every_command_that_is_shown_has_its_options():
    shown = [
        shlex.split(line, comments=True)[1:]
        for page in PAGES
        for language, _, text in BLOCK.findall(page.read_text("utf-8"))
        for line in text.replace("\\\n", "").splitlines()
        if language == "sh" and line.startswith("lidwatch ")
    ]
    assert len(shown) > len(PAGES)
    root = typer.main.get_command(app)
    for words in shown:
        command = root.commands[words[0]]
        command = command.commands[words[1]] if hasattr(command, "commands") else command
        known = {name for own in command.params for name in (*own.opts, *own.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known, words


def test_every_column_setting_and_format_is_described(tmp_path):
    write_drive(tmp_path / "in/drive.csv")
    batch = lidwatch.analyze_many(tmp_path / "in", tmp_path / "out", report=False)
    tables = ("frames", "events", "windows", "alerts", "episodes")
    sections = lidwatch.Settings().model_dump(exclude={"monitor"}).values()
    for page, names in {
        "results.md": [name for own in tables for name in getattr(batch.results[0], own).columns],
        "batch.md": [name for name in batch.recordings.columns if not name.endswith("_alerts")],
        "settings.md": [name for section in sections for name in section],
        "exports.md": FORMATS,
    }.items():
        assert [name for name in names if not re.search(rf"[`.]{name}`", text_of(page))] == []


def test_the_reference_has_every_public_name(site):
    reference = (site / "api.html").read_text("utf-8")
    assert [name for name in lidwatch.__all__ if f'id="lidwatch.{name}"' not in reference] == []
    assert "or a list of its chunks in order" in reference


def test_the_site_loads_nothing_from_the_network_and_fits_a_phone(site, page):
    outside = []
    page.route(re.compile("^https?:"), lambda own: (outside.append(own.request.url), own.abort()))
    page.set_viewport_size({"width": 390, "height": 800})
    for path in PAGES:
        page.goto((site / path.with_suffix(".html").name).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path.name
        assert page.evaluate("[...document.images].every(own => own.naturalWidth)"), path.name
    assert outside == []
