"""Profiles that were learnt with an earlier eye reader, in the terms of today's."""

from lidwatch.analysis.signals.profile import EyeLevels, Profile
from lidwatch.models.bundled import EYE_READER, enrolled_name, model_name
from lidwatch.observation import SignalSource

# What 0.1.0 called its reader, and an AAM that this reader enrolled.
_FIRST_MODELS = {"neural": "f092316e7628", "aam": "enrolled"}
# Least-squares lines from its estimates to today's, over 39 clips.
_OPEN_SLOPE, _OPEN_OFFSET = 0.674, 0.124
_GAZE_PER_YAW, _GAZE_PER_PITCH = -0.26, -0.63


def migrated(profile: Profile, source: SignalSource) -> Profile:
    """`profile` for `source`, if that is the successor of what made it. Otherwise as it is."""
    if profile.tracker != source.tracker or profile.model != _FIRST_MODELS.get(profile.tracker):
        return profile
    if source.model not in (model_name(EYE_READER), enrolled_name()):
        return profile
    ahead = profile.ahead and profile.ahead.model_copy(
        update={
            "gaze_yaw_deg": profile.ahead.gaze_yaw_deg + _GAZE_PER_YAW * profile.ahead.yaw_deg,
            "gaze_pitch_deg": profile.ahead.gaze_pitch_deg
            + _GAZE_PER_PITCH * profile.ahead.pitch_deg,
        }
    )
    left, right = (
        levels and EyeLevels(open=_OPEN_SLOPE * levels.open + _OPEN_OFFSET, closed=0.0)
        for levels in (profile.left, profile.right)
    )
    return profile.model_copy(
        update={"model": source.model, "left": left, "right": right, "ahead": ahead}
    )
