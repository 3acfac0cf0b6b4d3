"""An evaluation as text, as JSON, and as a list of its mistakes."""

import csv
import io
import json
from math import isnan
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.evaluation.evaluate import Evaluation
from lidwatch.evaluation.resampling import Estimate
from lidwatch.evaluation.scoring import Score
from lidwatch.sources.tables import spreadsheet_text
from lidwatch.storage import write_atomically

FORMAT_VERSION = 1
_MISTAKE_COLUMNS = ("recording", "kind", "mistake", "start_s", "end_s")


def as_lines(evaluation: Evaluation) -> list[str]:
    """A table with a column for each kind, then the notes."""
    scores = evaluation.scores
    rows = [["", *scores]] + [
        [_heading(name), *(_cell(name, getattr(score, name)) for score in scores.values())]
        for name in Score._fields
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if scores else []
    title = f"{len(evaluation.recordings)} recording(s); 95% intervals resample people."
    return [title, *table, *evaluation.notes]


def as_json(evaluation: Evaluation) -> str:
    """The scores, and each recording's counts. Unknown is null."""
    document = {
        "format_version": FORMAT_VERSION,
        "kinds": {
            kind: {name: _plain(figure) for name, figure in score._asdict().items()}
            for kind, score in evaluation.scores.items()
        },
        "recordings": [
            {
                "name": judged.name,
                "person": judged.person,
                "labels": str(judged.labels),
                "kinds": {
                    kind: {name: len(spans) for name, spans in comparison._asdict().items()}
                    for kind, comparison in judged.comparisons.items()
                },
            }
            for judged in evaluation.recordings
        ],
        "notes": evaluation.notes,
    }
    return json.dumps(document, indent=2)


def write_mistakes(evaluation: Evaluation, path: Path) -> None:
    """Every missed and every false event as CSV, to look up in the video."""
    if path.exists() and not path.read_bytes().startswith(",".join(_MISTAKE_COLUMNS).encode()):
        raise LidwatchError(f"{path}: it exists, and is no list of mistakes. Choose another name.")
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(_MISTAKE_COLUMNS)
    for judged in evaluation.recordings:
        mistakes = sorted(
            (span, kind, mistake)
            for kind, comparison in judged.comparisons.items()
            for mistake in ("missed", "false")
            for span in getattr(comparison, mistake)
        )
        table.writerows(
            [spreadsheet_text(judged.name), kind, mistake, f"{start_s:.3f}", f"{end_s:.3f}"]
            for (start_s, end_s), kind, mistake in mistakes
        )
    write_atomically(path, text.getvalue())


def _heading(name: str) -> str:
    words = name.removesuffix("_s").replace("_", " ").capitalize()
    return f"{words}, ms" if name.endswith("_s") else words


def _cell(name: str, figure: int | Estimate) -> str:
    if isinstance(figure, int):
        return str(figure)
    value, low, high = (f"{1000 * n:z.0f}" if name.endswith("_s") else f"{n:.3f}" for n in figure)
    if isnan(figure.value):
        return "unknown"
    return value if isnan(figure.low) else f"{value} ({low} to {high})"


def _plain(figure: int | Estimate) -> int | dict[str, float | None]:
    if isinstance(figure, int):
        return figure
    return {name: None if isnan(n) else round(n, 6) for name, n in figure._asdict().items()}
