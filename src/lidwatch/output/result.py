"""A finished analysis, as a program or a notebook sees it."""

from __future__ import annotations

from html import escape
from math import inf
from typing import TYPE_CHECKING

from lidwatch.output.methods import methods_text
from lidwatch.output.verdict import Verdict, judge
from lidwatch.store.result import StoredResult

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Result(StoredResult):
    """A finished analysis. The tables are Polars data frames, read when first asked for.

    Args:
        folder: A result folder, from `analyze` or from a monitor.

    Attributes:
        folder: Where its files are.
        summary: summary.json, with the whole recording's figures in `summary.totals`.

    Example:
        ```python
        result = lidwatch.Result("results/drive")
        print(result.verdict.headline, result.events.filter(kind="long_closure"))
        ```
    """

    @property
    def verdict(self) -> Verdict:
        """The level, from `danger` to `clear`, with its words and notes."""
        return judge(self.summary)

    @property
    def methods(self) -> str:
        """A paragraph for a paper, from the settings and versions that made this result."""
        return methods_text([self.summary])

    def _repr_html_(self) -> str:
        verdict = self.verdict
        title = f"{self.summary.input.name}: {verdict.headline}"
        lines = map(escape, [*verdict.sentences, *verdict.notes])
        return "<br>".join([f"<b>{escape(title)}</b>", *lines])

    def plot(self, start_s: float = 0.0, end_s: float = inf) -> Figure:
        """The timeline as a Plotly figure, for a notebook.

        Args:
            start_s: Where to begin, in seconds of the recording.
            end_s: Where to stop. A stretch of up to 8,000 frames shows every one of them.
        """
        from lidwatch.output.plot import plot_result

        return plot_result(self, start_s, end_s)
