"""From observations to signals, events, measures and alerts."""

SCORING_REVISION = 3
"""Raise it whenever the same observations and settings would give other tables."""
