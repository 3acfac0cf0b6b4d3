"""Whatever is analysed: videos, cameras and the tables of other trackers."""

MAX_DURATION_S = 31 * 86_400
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
