"""Following a tutorial as its reader does, from the code blocks of its Markdown."""

import re
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r'(?ms)^```(\w*)(?: title="(.+?)")?\n(.*?)^```$')
_PROGRAMS = {"lidwatch": [sys.executable, "-m", "lidwatch"], "python": [sys.executable]}
# The test opens the pages itself, and does not wait for a replay in real time.
_ADDED = {"review": ["--no-browser"], "monitor": ["--pace", "0"]}


class TutorialReader:
    """`review` does what the text asks for in the page at an address."""

    def __init__(self, name, clone, review):
        self.blocks = BLOCK.findall((ROOT / "docs" / name).read_text("utf-8"))
        self.folder, self._review = clone, review
        (clone / "examples").symlink_to(ROOT / "examples")

    def follow(self):
        """All but the R code, which has a test of its own."""
        output = None
        for language, title, text in self.blocks:
            if language == "sh":
                output = "".join(self._run(shlex.split(line)) for line in text.splitlines())
            elif language == "csv":
                assert (self.folder / title).read_text() == text
            elif language == "toml":
                (self.folder / title).write_text(text)
            elif language == "r":
                output = None
            else:
                assert language == "text"
                if output is not None:
                    assert_shows(output, text)

    def _run(self, words):
        if words[0] == "cd":
            self.folder /= words[1]
            return ""
        command = [*_PROGRAMS.get(words[0], words[:1]), *words[1:], *_ADDED.get(words[1], ())]
        if words[1] == "review":
            with self._serving(command) as address:
                self._review(address)
            return ""
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, encoding="utf-8", timeout=300
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    @contextmanager
    def _serving(self, command):
        with subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                yield re.search(r"http://\S+", server.stdout.readline())[0]
                server.send_signal(signal.SIGINT)
                server.communicate(timeout=60)
                assert server.returncode == 0
            finally:
                server.kill()


def assert_shows(output, expected):
    """Each expected line is in the output, in that order."""
    rest = output
    for line in expected.splitlines():
        _, found, rest = rest.partition(line)
        assert found, f"{line!r} is not in:\n{output}"
