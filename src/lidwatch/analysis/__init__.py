"""From observations to signals, events, measures and alerts."""
