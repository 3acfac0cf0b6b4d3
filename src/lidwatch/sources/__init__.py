"""Whatever is analysed: videos, cameras and the tables of other trackers."""

MAX_DURATION_S = 31 * 86_400
LONGEST_HOLE_S = 86_400
"""A longer step is a clock being set."""
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
