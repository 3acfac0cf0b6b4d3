"""Playing pictures to the AAM tracker."""

import numpy as np

from lidwatch import demo
from lidwatch.observation import stack
from lidwatch.sources.video import Frame
from lidwatch.tracking.aam.tracker import AamTracker

OPEN, SHUT = 150, 170
"""Frames of the `face` fixture."""


def track(model, pictures, seat="auto"):
    tracker = AamTracker(model, "test", seat)
    return stack([tracker.observe(Frame(n / demo.FPS, gray)) for n, gray in enumerate(pictures)])


def fitted(model, gray):
    """The mask's fit to one picture, and its vertices in pixels."""
    tracker = AamTracker(model, "test")
    tracker.observe(Frame(0.0, gray))
    return tracker.mask_fit(), tracker.rig.project(tracker.mask_fit())


def aperture(observations):
    return np.fmax(observations["aperture_left"], observations["aperture_right"])
