"""Whatever is analysed: videos, cameras and the tables of other trackers."""
