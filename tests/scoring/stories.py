"""Made-up drivers, told as signals."""

import numpy as np

from lidwatch.analysis.analyser import Update
from lidwatch.analysis.online import OnlineAnalyser
from lidwatch.observation import EYE_WIDTHS, Sight, SignalSource, unseen_block
from lidwatch.settings import Settings

SOURCE = SignalSource("neural", "made up", EYE_WIDTHS)
OPEN_APERTURE = 0.3


def times(duration_s, rate_hz=30):
    return np.arange(round(duration_s * rate_hz)) / rate_hz


def during(time_s, *spans):
    return np.any([(time_s >= start) & (time_s < end) for start, end in spans], axis=0)


def observed(time_s, openness=1.0, hidden=False, why=Sight.NO_FACE, **fields):
    """Observations of a driver who looks ahead with a closed mouth, but for `fields`."""
    block = unseen_block(time_s, Sight.SEEN)
    apertures = dict.fromkeys(("aperture_left", "aperture_right"), OPEN_APERTURE * openness)
    for name, values in (
        apertures | dict.fromkeys(("mouth_gap", "yaw_deg", "pitch_deg", "roll_deg"), 0) | fields
    ).items():
        block[name] = values
    hidden = np.broadcast_to(hidden, len(block))
    block[hidden] = unseen_block(time_s[hidden], why)
    return block


def score(block, settings=None, cuts=(), source=SOURCE, scorer=None):
    """Everything that a scorer finds as the block comes, cut at the indices `cuts`."""
    scorer = scorer or OnlineAnalyser(settings or Settings(), source)
    return sum(scorer.run(np.split(block, sorted(cuts))), Update())


def events_of(update, kind):
    return [event for event in update.events if event.kind == kind]


def alerts_of(update):
    return [
        (alert.kind, round(alert.time_s, 1)) for alert in update.alerts if alert.kind != "drowsy"
    ]
