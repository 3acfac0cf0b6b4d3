"""Observations and a person's profile as openness from 0 to 1, or unknown."""

from lidwatch.analysis.signals.learning import ProfileLearner
from lidwatch.analysis.signals.openness import SignalMaker, Signals
from lidwatch.analysis.signals.profile import Profile, ProfileSegment, load_profile, save_profile

__all__ = [
    "Profile",
    "ProfileLearner",
    "ProfileSegment",
    "SignalMaker",
    "Signals",
    "load_profile",
    "save_profile",
]
