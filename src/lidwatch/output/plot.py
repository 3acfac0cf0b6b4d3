"""A result as a Plotly figure, for notebooks."""

from html import escape
from math import inf

import polars as pl
from plotly.graph_objects import Figure, Scatter
from plotly.subplots import make_subplots

from lidwatch.errors import LidwatchError
from lidwatch.output.traces import trace_of
from lidwatch.store.result import StoredResult

_ROWS = ("Eyes open", "Mouth", "Events", "Windows")
_MEASURES = ("perclos", "drowsiness", "coverage")


def plot_result(result: StoredResult, start_s: float = 0.0, end_s: float = inf) -> Figure:
    """The eyes, the mouth, events with alerts, and the windows' measures on one time axis."""
    frames = result.frames.filter(pl.col("time_s").is_between(start_s, end_s))
    if frames.is_empty():
        totals = result.summary.totals
        raise LidwatchError(
            f"No frame lies between {start_s:g} and {end_s:g} s. "
            f"The result runs from {totals.start_s:g} to {totals.end_s:g} s."
        )
    overlaps = (pl.col("end_s") >= start_s) & (pl.col("start_s") <= end_s)
    figure = make_subplots(
        len(_ROWS), 1, shared_xaxes=True, vertical_spacing=0.03, row_heights=[3, 1.5, 2, 2]
    )
    for row, column in enumerate(("eye_openness", "mouth_openness"), 1):
        figure.add_trace(_trace(frames, column), row, 1)
    for (kind,), events in result.events.filter(overlaps).group_by("kind", maintain_order=True):
        times_s = [at_s for span in events["start_s", "end_s"].rows() for at_s in (*span, None)]
        bars = Scatter(x=times_s, y=[kind] * len(times_s), name=kind, showlegend=False)
        # The marks keep an event in sight when it is narrower than a pixel.
        marks = {"symbol": "line-ns-open", "size": 10}
        figure.add_trace(bars.update(mode="lines+markers", line_width=10, marker=marks), 3, 1)
    alerts = result.alerts.filter(pl.col("time_s").is_between(start_s, end_s))
    rings = Scatter(x=alerts["time_s"].to_list(), y=["alert"] * alerts.height, name="alert")
    rings.update(text=alerts["kind"].to_list(), mode="markers", marker_color="#b9281e")
    figure.add_trace(
        rings.update(marker_symbol="triangle-up", marker_size=10, showlegend=False), 3, 1
    )
    windows = result.windows.filter(overlaps)
    for measure in _MEASURES if windows.height else ():
        values = windows[measure].to_list()
        edges_s = [windows["start_s"][0], *windows["end_s"]]
        steps = Scatter(
            x=edges_s, y=[values[0], *values], name=measure, mode="lines", line_shape="vh"
        )
        figure.add_trace(steps, 4, 1)
    for row, title in enumerate(_ROWS, 1):
        figure.update_yaxes(title_text=title, row=row)
    figure.update_yaxes(range=[-0.05, 1.05], row=1).update_yaxes(range=[-0.05, 1.05], row=4)
    figure.update_yaxes(rangemode="nonnegative", row=2)
    figure.update_xaxes(range=[frames["time_s"][0], frames["time_s"][-1]])
    figure.update_xaxes(title_text="Time (s)", row=len(_ROWS))
    return figure.update_layout(
        title_text=escape(result.summary.input.name, quote=False),  # Plotly reads tags in titles
        template="plotly_white",
        height=640,
        legend={"y": 0, "yanchor": "bottom"},
    )


def _trace(frames: pl.DataFrame, column: str) -> Scatter:
    x, y = trace_of(frames, column)
    return Scatter(x=x, y=y, name=column, mode="lines", line_width=1.3, showlegend=False)
