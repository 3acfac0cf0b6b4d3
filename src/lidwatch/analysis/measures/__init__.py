"""Events and signals as PERCLOS, AECS, yawn frequency and drowsiness for a window of time."""

from lidwatch.analysis.measures.aggregator import WindowAggregator
from lidwatch.analysis.measures.window import Block, Window

__all__ = ["Block", "Window", "WindowAggregator"]
