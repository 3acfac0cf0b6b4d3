"""A column of frames.csv, thinned for drawing."""

import polars as pl

from lidwatch.observation import MAX_STEP_S, Floats

MAX_POINTS = 8000
"""A longer trace keeps the lowest and highest value of each stretch, so no blink is lost."""


def trace_of(frames: pl.DataFrame, column: str) -> tuple[Floats, Floats]:
    """Times and values. The line breaks wherever the value is unknown or frames are missing."""
    points, gap_s = frames.select(x="time_s", y=column), MAX_STEP_S
    if points.height > MAX_POINTS:
        stretch_s = 2 * (points["x"][-1] - points["x"][0]) / MAX_POINTS
        stretches = points.group_by(at=pl.col("x") // stretch_s, maintain_order=True)
        ends = stretches.agg(pl.col("x").first(), high=pl.col("y").max(), low=pl.col("y").min())
        points = pl.concat(ends.select("x", y=end) for end in ("high", "low"))
        points, gap_s = points.sort("x", maintain_order=True), max(gap_s, 2 * stretch_s)
    holes = points.filter(pl.col("x").diff() > gap_s).select(pl.col("x") - gap_s / 2)
    points = pl.concat([points, holes], how="diagonal").sort("x", maintain_order=True)
    return points["x"].to_numpy(), points["y"].to_numpy()
