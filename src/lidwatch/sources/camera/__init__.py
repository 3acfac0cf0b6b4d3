"""Cameras, on this machine or on the network, kept connected."""

from lidwatch.sources.camera.camera import Camera
from lidwatch.sources.camera.connection import CameraAwayError
from lidwatch.sources.camera.feed import Arrival, CameraFeed
from lidwatch.sources.camera.options import CameraSettings

__all__ = ["Arrival", "Camera", "CameraAwayError", "CameraFeed", "CameraSettings"]
