"""The timeline as a vector figure for a paper, as wide as a page's two columns."""

import io
from typing import Any

import polars as pl

from lidwatch.output.exports.destination import ExportFolder
from lidwatch.output.result import Result
from lidwatch.output.traces import trace_of

_SIZE_IN = (7.2, 5.6)
_MINUTES_FROM_S = 300
# Okabe and Ito's colours, which the colour-blind can tell apart.
_BLUE, _RED, _ORANGE, _GREEN, _PINK, _GREY = (
    "#0072b2",
    "#d55e00",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#888888",
)
_EVENT_COLOURS = {
    "blink": _BLUE,
    "long_closure": _RED,
    "yawn": _PINK,
    "nod": _ORANGE,
    "look_away": _GREEN,
    "unseen": _GREY,
}
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a block may be named with dollar signs
    "svg.fonttype": "none",  # with the next, text that can be edited
    "pdf.fonttype": 42,
    "svg.hashsalt": "lidwatch",  # with no date, the same result gives the same bytes
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def write_timeline(result: Result, to: ExportFolder, kind: str) -> None:
    """The eyes, the events, PERCLOS, AECS and drowsiness, with the blocks, as `svg` or `pdf`."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    totals = result.summary.totals
    unit, unit_s = ("min", 60) if totals.duration_s >= _MINUTES_FROM_S else ("s", 1)
    content = io.BytesIO()  # Matplotlib would turn a full disk into an error of its own
    with rc_context(_STYLE):
        figure = Figure(_SIZE_IN, layout="constrained")
        eyes, events, *measures = figure.subplots(5, sharex=True, height_ratios=[3, 2.4, 2, 2, 2])
        time_s, openness = trace_of(result.frames, "eye_openness")
        eyes.plot(time_s / unit_s, 100 * openness, color=_BLUE, linewidth=0.5)
        shut_level = 100 * result.summary.settings.events.shut_level
        eyes.axhline(shut_level, color=_RED, linewidth=0.6, linestyle=":")
        eyes.set(ylabel="Eyes open (%)", ylim=(-3, 103))
        _draw_events(events, result, unit_s)
        _draw_windows(measures, result.windows, unit_s)
        _draw_blocks([eyes, events, *measures], result, unit_s)
        span = (totals.start_s / unit_s, max(totals.end_s, totals.start_s + 1) / unit_s)
        measures[-1].set(xlabel=f"Time ({unit})", xlim=span)
        figure.align_ylabels()
        figure.savefig(content, format=kind, metadata=_NO_DATE[kind])
    with to.file(f"{to.stem}.{kind}") as scratch:
        scratch.write_bytes(content.getbuffer())


def _draw_events(axes: Any, result: Result, unit_s: float) -> None:
    kinds = [kind for kind in _EVENT_COLOURS if kind in result.events["kind"]]
    for row, kind in enumerate(kinds):
        spans_s = result.events.filter(kind=kind).select(
            "start_s", pl.col("end_s") - pl.col("start_s")
        )
        # The edge keeps in sight an event that is thinner than a hairline.
        bars = (spans_s.to_numpy() / unit_s).tolist()
        axes.broken_barh(bars, (row - 0.35, 0.7), color=_EVENT_COLOURS[kind], linewidth=0.4)
    alerts = result.alerts.filter(pl.col("repeat") == 0, pl.col("kind") != "fault")["time_s"]
    axes.plot(alerts / unit_s, [len(kinds)] * len(alerts), "k^", markersize=3.5)
    names = [kind.replace("_", " ").capitalize() for kind in (*kinds, "alert")]
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)


def _draw_windows(rows: list[Any], windows: pl.DataFrame, unit_s: float) -> None:
    edges = pl.concat([windows["start_s"].head(1), windows["end_s"]]).to_numpy() / unit_s
    for axes, (column, scale, label, least, colour) in zip(
        rows,
        (
            ("perclos", 100, "PERCLOS (%)", 15, _RED),
            ("aecs_s", 1000, "AECS (ms)", 100, _GREEN),
            ("drowsiness", 1, "Drowsiness", 1, _ORANGE),
        ),
        strict=True,
    ):
        values = scale * windows[column].to_numpy()
        if len(values):
            axes.stairs(values, edges, baseline=None, color=colour, linewidth=1.2)
        top = max([least, *(value for value in values if value > 0)])
        axes.set(ylabel=label, ylim=(-0.04 * top, 1.08 * top))


def _draw_blocks(rows: list[Any], result: Result, unit_s: float) -> None:
    totals = result.summary.totals
    spans = [
        (max(start_s, totals.start_s) / unit_s, min(end_s, totals.end_s) / unit_s, name)
        for name, start_s, end_s in result.summary.study.blocks
    ]
    shown = [span for span in spans if span[0] < span[1]]
    for axes in rows if shown else ():
        bars = [(start, end - start) for start, end, _ in shown]
        style = {"facecolor": "#eeeeee", "edgecolor": "white", "zorder": 0}
        axes.broken_barh(bars, (0, 1), transform=axes.get_xaxis_transform(), **style)
    letters_per_unit = 130 * unit_s / max(totals.duration_s, 1)
    for start, end, name in shown:
        if len(name) <= letters_per_unit * (end - start):
            rows[0].text((start + end) / 2, 106, name, ha="center", va="bottom")
